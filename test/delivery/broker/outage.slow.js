// MySQL is down for 30 seconds under queued posts, while workers, the service and the broker are killed.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { fits } from '../../harness/assert.js';
import { spawnSkein } from '../../harness/cli.js';
import { startWorker } from '../../harness/more-processes.js';
import { startStack, until } from '../../harness/stack.js';
import { outcomeOf, queuePost, textsOf, UPDATE } from './queued.js';
import { startRabbit } from './rabbit.js';

const OUTAGE_MS = 30_000;
const AUTHORS = ['1', '2', '3', '4', '5', '6'];
const LONG = { timeoutMs: 90_000 };

const rabbit = await startRabbit(t);
const stack = await startStack(t, {
  set: { writes: 'token', 'broker.url': rabbit.url, 'broker.consume': false },
});

/** Each author's 202s. No post has a key or is sent twice, so only tickets keep them single. */
const accepted = new Map(AUTHORS.map((author) => [author, []]));
const statuses = new Set();
const total = () => [...accepted.values()].reduce((sum, { length }) => sum + length, 0);
const storedCount = async () => Number((await stack.sql('SELECT COUNT(*) n FROM posts'))[0].n);

/** Gives a function that ends it. */
function keepPosting() {
  let posting = true;
  const posters = AUTHORS.map(async (author) => {
    for (let n = 0; posting; n++) {
      const reply = await queuePost(stack, author, { status: String(n) });
      statuses.add(reply.status);
      if (reply.status === 202) accepted.get(author).push({ text: String(n), reply });
      await sleep(reply.status === 202 ? 20 : 100);
    }
  });
  return () => ((posting = false), Promise.all(posters));
}

async function grows(t, count, what) {
  const before = await until(async () => ({ n: await count() }), 'a count', LONG);
  await t.resolves(
    until(async () => (await count()) >= before.n + 100, what, LONG),
    what,
  );
}

async function killChild(name) {
  const pid = stack.pids[name];
  process.kill(pid, 'SIGKILL');
  await until(() => stack.pids[name] !== pid, `another ${name}`);
}

function spawnWorker(t, ...flags) {
  const run = spawnSkein(['worker', '--config', join(stack.dir, 'run/settings.json'), ...flags]);
  t.teardown(() => (run.child.kill('SIGKILL'), run.finished));
  return run;
}

t.test('every 202 is stored once, in order', async (t) => {
  const stopPosting = keepPosting();
  t.teardown(stopPosting);
  await grows(t, total, 'posts are accepted with no worker');
  t.equal(await storedCount(), 0, 'and broker.consume keeps the service from storing them');
  const first = spawnWorker(t);
  await grows(t, storedCount, 'a worker stores them');
  const second = await startWorker(t, stack);

  // Frozen with messages in hand, it loses them to the second worker, and then wakes.
  const lock = await stack.sqlConnection();
  await lock.query('BEGIN');
  await lock.query('SELECT * FROM log_head FOR UPDATE');
  await grows(t, total, 'posts are accepted while the log is locked');
  first.child.kill('SIGSTOP');
  await lock.query('COMMIT');
  lock.release();
  await grows(t, storedCount, 'the standby takes over from a frozen worker');
  first.child.kill('SIGCONT');
  await until(
    () => first.stdout.includes('Storing queued posts works again'),
    'the first worker to return',
  );

  await rabbit.kill();
  await rabbit.start();
  await grows(t, storedCount, 'workers return to a broker that was killed under them');

  // The stack restarts MySQL at once. Frozen before it listens, that one stays down.
  await killChild('mysql');
  stack.freeze('mysql');
  const outage = sleep(OUTAGE_MS);
  await grows(t, total, 'posts are accepted without MySQL');
  t.equal((await stack.post(UPDATE, { as: '99', json: { status: 'direct' } })).status, 503);
  first.child.kill('SIGKILL');
  await Promise.all([first.finished, second.stop()]);
  // The queue's bound is no longer the setting's, which must not strand its posts.
  const waiting = [spawnWorker(t), spawnWorker(t, '--set', 'broker.maxQueueMb=5')];
  await rabbit.kill();
  await rabbit.start();
  await grows(t, total, 'and after the broker is killed');
  await killChild('control');
  await until(async () => (await stack.admin.get('/healthz')).status === 200, 'the service');
  await grows(t, total, 'and by a service that started without MySQL');
  t.equal((await stack.admin.get('/readyz')).status, 503);
  fits(t, await stack.get('/1.1/users/show.json', { as: '1' }), { status: 503, text: /starting/ });
  t.match((await stack.admin.get('/metrics')).text, /^skein_broker_depth \d{3,}$/m);
  await outage;
  for (const { stdout } of waiting) t.match(stdout, /Waiting to start/);
  stack.thaw('mysql');

  await grows(t, storedCount, 'the workers that waited store the backlog');
  waiting[0].child.kill('SIGKILL');
  await grows(t, total, 'posts are accepted as another worker dies');
  await stopPosting();
  t.strictSame([...statuses].sort(), [202, 503]);

  for (const [author, posts] of accepted) {
    await outcomeOf(stack, posts.at(-1).reply);
    const stored = await textsOf(stack, author);
    t.equal(new Set(stored).size, stored.length, `author ${author} has no post twice`);
    // A 503 that said "may yet be posted" may be there too.
    const texts = new Set(posts.map(({ text }) => text));
    t.strictSame(
      stored.filter((text) => texts.has(text)),
      [...texts],
      `and all ${posts.length} that were accepted, in order`,
    );
  }
  waiting[1].child.kill('SIGTERM');
  fits(t, await waiting[1].finished, { code: 0, stdout: /keeps its bound/ });
});
