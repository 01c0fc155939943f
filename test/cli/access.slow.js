import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { scratchDirectory } from '../harness/scratch.js';
import { runUp } from './run-up.js';

t.test('under up, reads=owner implies writes=service unless writes is given', async (t) => {
  const dir = scratchDirectory();
  const file = join(dir, 'private.json');
  writeFileSync(file, '{"reads": "owner"}');
  const owner = { SKEIN_READS: 'owner' };
  // One directory, so each run also shows that nothing stays of the one before it.
  const runs = [
    ['the defaults', [], {}, 200],
    ['a flag', ['--set', 'reads=owner'], {}, 403],
    ['writes from an earlier source', ['--set', 'reads=owner'], { SKEIN_WRITES: 'token' }, 200],
    ['a variable', [], owner, 403],
    ['a file', ['--config', file], {}, 403],
    ['reads overridden', ['--set', 'reads=token'], owner, 200],
  ];
  for (const [name, args, env, status] of runs) {
    const { http, run, stop } = await runUp(t, dir, ['--empty', ...args], { env });
    const follow = (options) =>
      http.post('/1.1/friendships/create.json', { form: { user_id: 1 }, ...options });
    t.equal((await follow({ as: 2 })).status, status, name);
    t.equal((await follow({ as: 'service', headers: { 'x-skein-user': '2' } })).status, 200);
    t.equal(run.stdout.includes('token --service'), status === 403, 'the example suits it');
    await stop();
  }
});
