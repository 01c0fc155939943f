import t from 'tap';
import { startProxy } from '../../faults/proxy.js';
import { inCrowds } from '../../harness/crowd.js';
import { freezeProcess } from '../../harness/freeze.js';
import { addFollowers, fromModule, range, whenWarm } from '../../harness/graph.js';
import { startMemcached } from '../../harness/memcached.js';
import { startWorker } from '../../harness/more-processes.js';
import { drained, HOME, post, queueOf } from '../../harness/posts.js';
import { startStack, until } from '../../harness/stack.js';

const APPEND = 0x19;
const AUTHOR = 1;
const READERS = range(100, 60);

const relay = await startProxy(t, await startMemcached(t));
const stack = await startStack(t, {
  set: { 'fanout.enabled': false, 'cache.nodes': relay.address, 'cache.timeoutMs': 60_000 },
});
await addFollowers(stack, AUTHOR, READERS);
await inCrowds(READERS, (as) => whenWarm(stack, HOME, { as }));
const workers = await Promise.all([1, 2, 3].map(() => startWorker(t, stack)));

const whenShared = (among) =>
  until(async () => {
    const { workers: names, pending } = await queueOf(stack);
    const pids = names.map((name) => Number(name.split(':')[1]));
    return pending === 0 && pids.sort().join() === String(among.map(({ pid }) => pid).sort());
  }, `${among.length} workers to share`);

/** The reader, if the command is for an inbox. */
const readerOf = (command) => /:I:(\d+)/.exec(command.toString('latin1', 24, 24 + command[3]))?.[1];

const posts = [];
const publish = async () => posts.unshift(await post(stack, AUTHOR));

/** Every home as the module has it, with no rebuild. */
const homes = () =>
  inCrowds(READERS, async (as) => {
    const reply = await until(async () => {
      const read = await stack.get(HOME, { as, query: { count: 200 } });
      return fromModule(read) && read;
    });
    return reply.json;
  });

async function allHaveAll(t) {
  await drained(stack);
  t.strictSame(
    (await homes()).map(({ ids }) => ids),
    READERS.map(() => posts),
  );
}

t.test('each reader is served by one worker, and each worker serves some', async (t) => {
  const roster = async () =>
    JSON.parse((await stack.sql('SELECT roster FROM site_state'))[0].roster);
  // On a starved machine a worker may be struck off meanwhile, and work is then done twice.
  const served = await until(async () => {
    await whenShared(workers);
    const { epoch, members } = await roster();
    const readers = workers.map(() => new Set());
    relay.meddle = (peer, commands) => {
      const at = workers.findIndex(({ pid }) => peer.side === 'service' && peer.isFrom(pid));
      for (const reader of commands.map(readerOf)) if (reader) readers[at]?.add(Number(reader));
    };
    if (members.length < workers.length || members.some(({ beats }) => beats === 0)) return false;
    await publish();
    await drained(stack);
    return (await roster()).epoch === epoch && readers.map((set) => [...set]);
  });
  relay.meddle = undefined;
  t.strictSame(served.flat().sort(), READERS);
  t.ok(served.every(({ length }) => length > 0));
  await allHaveAll(t);
});

t.test('a worker that is stuck holds the watermark, and its death frees it', async (t) => {
  const stuck = workers.pop();
  let isStuck = false;
  relay.meddle = (peer, commands) => {
    if (peer.side !== 'service' || !peer.isFrom(stuck.pid)) return undefined;
    const delivers = commands.some((command) => command[1] === APPEND && readerOf(command));
    isStuck ||= delivers;
    return delivers ? new Promise(() => {}) : undefined;
  };
  await until(async () => isStuck || !(await publish()));
  await publish();
  const [newest] = posts;
  const pages = await until(async () => {
    const read = await homes();
    return read.some(({ ids }) => ids[0] === newest) && read;
  }, 'the others to deliver');
  for (const { ids, poll_since_id } of pages) {
    const vouched = posts.filter((id) => BigInt(id) <= BigInt(poll_since_id));
    if (!vouched.every((id) => ids.includes(id))) t.fail(`${ids} is short of ${poll_since_id}`);
  }
  relay.meddle = undefined;
  await stuck.stop();
  await allHaveAll(t);
});

t.test('a frozen worker is struck off, and joins again when it wakes', async (t) => {
  const [frozen, other] = workers;
  await whenShared(workers);
  freezeProcess(frozen.pid);
  await publish();
  await whenShared([other]);
  await allHaveAll(t);
  process.kill(frozen.pid, 'SIGCONT');
  await publish();
  await whenShared(workers);
  await publish();
  await allHaveAll(t);
});
