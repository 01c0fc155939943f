import { once } from 'node:events';
import t from 'tap';
import { Threads } from '../../../dist/maintenance/import/threads.js';

t.test('a thread is used again only while it is sound, alive and young', async (t) => {
  const timers = t.capture(globalThis, 'setTimeout', setTimeout);
  const threads = new Threads();
  const first = threads.take();
  await threads.release(first, true);
  t.equal(threads.take(), first);
  await threads.release(first, false);
  t.equal(first.threadId, -1, 'one that was interrupted is stopped');

  const dying = threads.take();
  await threads.release(dying, true);
  await dying.terminate();
  timers();
  const busy = threads.take();
  t.not(busy, dying);

  const age = () => timers()[0].args[0]();
  age();
  t.not(busy.threadId, -1, 'age does not interrupt an import');
  await threads.release(busy, true);
  t.equal(busy.threadId, -1);

  const idle = threads.take();
  await threads.release(idle, true);
  idle.ref();
  age();
  await once(idle, 'exit');
});
