import t from 'tap';
import { memcachedCommand, startMemcached } from '../harness/memcached.js';
import { seededRandom } from '../harness/random.js';
import { until } from '../harness/until.js';
import { ModelList, range } from './model.js';
import { holdReplies } from './peers.js';
import { startRig } from './rig.js';

t.test('every request checks the head, which vouches for the blocks', async (t) => {
  const rig = await startRig(t);
  const [node] = rig.nodes;
  const list = await rig.store(new ModelList(1, range(2000)));
  const page = list.page();
  const asked = () => node.commands.splice(0).map((text) => text.replace(/sk1:\w+:F:/, ''));
  t.equal(await rig.read(page), 'hit');
  asked();
  t.equal(await rig.read(page), 'local');
  t.strictSame(asked(), ['mg 1 c k']);

  // As a writer leaves it who found the head already fresh: only the head's CAS is new.
  const edited = new ModelList(1, range(2000).with(700, 9999));
  await rig.set(...edited.values()[1]);
  await rig.set(...list.values().at(-1));
  t.equal(await rig.read(edited.page()), 'hit', 'a changed block is seen at once');
  asked();
  t.equal(await rig.read(edited.page()), 'local');
  t.strictSame(asked(), ['mg 1 c k']);

  const changed = await rig.store(new ModelList(1, range(2600, 5000)));
  t.equal(await rig.read(changed.page()), 'hit');
  t.equal(await rig.read(changed.page()), 'local');
  await memcachedCommand(node.target, 'flush_all');
  t.equal(await rig.read(changed.page()), 'service');
});

t.test('blocks that came before their head are checked beside it, in one round trip', async (t) => {
  const rig = await startRig(t);
  const [node] = rig.nodes;
  const list = await rig.store(new ModelList(1, range(2000)));
  const query = { cursor: 1500, count: 1400 };
  t.equal(await rig.read(list.page(query)), 'hit');

  // These blocks were asked for before the head was known, so it says nothing of them.
  const edited = new ModelList(1, range(2000).with(700, 9999));
  await rig.set(...edited.values()[1]);
  node.commands = [];
  const release = holdReplies(node);
  const reading = rig.read(edited.page(query));
  await until(() => node.commands.length === 4, 'the head and three blocks, before any reply');
  t.strictSame(
    node.commands.map((command) => command.replace(/sk1:\S+/, 'KEY')),
    Array(4).fill('mg KEY c k'),
  );
  release();
  t.equal(await reading, 'hit');
});

t.test(
  'after a write, the blocks that the old head vouched for are checked together',
  async (t) => {
    const rig = await startRig(t);
    // Twenty empty blocks in a list that is dense otherwise, so that each is found only by the last.
    const ids = range(22 * 512).map((id) => (id > 512 && id < 21 * 512 ? undefined : id));
    const list = await rig.store(new ModelList(1, ids));
    const page = list.page({ cursor: 21 * 512, count: 5 });
    await rig.whenAnsweredBy(['local'], page);
    await rig.set(...list.values().at(-1));
    t.equal(await rig.read(page), 'hit');
  },
);

t.test('an early memcached 1.6 confirms a value with OK', async (t) => {
  const rig = await startRig(t);
  const page = (await rig.store(new ModelList(1, [1, 2]))).page();
  rig.nodes[0].reply = (text) => text.replace(/^HD/, 'OK');
  t.strictSame([await rig.read(page), await rig.read(page)], ['hit', 'local']);
});

t.test('the same CAS from a restarted memcached proves nothing', async (t) => {
  const rig = await startRig(t);
  const [node] = rig.nodes;
  const restartWith = async (list) => {
    node.target = await startMemcached(t);
    await rig.store(list);
    node.drop();
    return memcachedCommand(node.target, `mg ${rig.place(list.key)[0].key} c`);
  };
  const [before, after] = [new ModelList(1, [1, 2]), new ModelList(1, [3, 4])];
  const cas = await restartWith(before);
  await rig.whenAnsweredBy(['local'], before.page());
  t.equal(await restartWith(after), cas, 'the CAS repeats');
  await rig.whenAnsweredBy(['local'], after.page());
});

t.test('values that are not in use go when the bound is reached', async (t) => {
  const rig = await startRig(t, { cache: { localMb: 1 } });
  const random = seededRandom('local bound');
  const store = async (owner) =>
    (await rig.store(new ModelList(owner, range(500).map(random.id)))).page();
  const [cold, hot] = [await store(1), await store(2)];
  const readFourTimes = async (page) => {
    for (let i = 0; i < 4; i++) await rig.read(page);
  };
  await readFourTimes(cold);
  await readFourTimes(hot);
  // 4 KB each as they come, so only their text can take these past a megabyte.
  const answers = new Set();
  for (const owner of range(90, 10)) {
    await readFourTimes(await store(owner));
    answers.add(await rig.read(hot));
  }
  t.strictSame([...answers], ['local']);
  t.equal(await rig.read(cold), 'hit');
});

t.test('a size of 0 keeps nothing', async (t) => {
  const rig = await startRig(t, { cache: { localMb: 0 } });
  const page = (await rig.store(new ModelList(1, range(700)))).page();
  t.strictSame([await rig.read(page), await rig.read(page)], ['hit', 'hit']);
});

t.test('text outlives its place in the cache while a slow client reads it', async (t) => {
  const rig = await startRig(t, {
    edit: (config) => config.replace('skein_fallback', 'limit_rate 100k; $&'),
  });
  const random = seededRandom('slow client');
  const randomList = () => new ModelList(1, range(5000).map(random.id));
  const [before, after] = [randomList(), randomList()];
  const page = (await rig.store(before)).page({ style: 'xml' });
  for (let i = 0; i < 4; i++) await rig.http.head(page.path);

  const slow = await fetch(`${rig.http.url}${page.path}`);
  await rig.store(after);
  for (let i = 0; i < 4; i++) await rig.http.head(page.path);
  t.equal(await slow.text(), page.text);
});
