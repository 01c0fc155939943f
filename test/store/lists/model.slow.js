import assert from 'node:assert/strict';
import t from 'tap';
import { changeFollows, fromModule, range, succeeded, whenWarm } from '../../harness/graph.js';
import { evictKeys } from '../../harness/memcached.js';
import { seededRandom, startStack } from '../../harness/stack.js';
import { ModelList } from '../../harness/model/list.js';

const stack = await startStack(t, { set: { 'nginx.workers': 2 } });
const random = seededRandom('lists');
const people = range(0, 2500).map(() => random.id());
const COUNTS = [1, 2, 7, 20, 200, 511, 512, 513, 1300, 5000];

const followerList = (user_id) => ({
  model: new ModelList(),
  path: '/1.1/followers/ids.json',
  query: { user_id },
  write: (action, ids) =>
    changeFollows(
      stack,
      ids.map((id) => [id, user_id]),
      action === 'add' ? 'create' : 'destroy',
    ),
});

const friendList = (user_id) => ({
  model: new ModelList(),
  path: '/1.1/friends/ids.json',
  query: { user_id },
  write: (action, ids) =>
    changeFollows(
      stack,
      ids.map((id) => [user_id, id]),
      action === 'add' ? 'create' : 'destroy',
    ),
});

const likeList = (owner_id, order) => ({
  model: new ModelList(),
  path: '/1.1/idlists/likes/ids.json',
  query: { owner_id, order },
  oldestFirst: order === 'asc',
  write: async (action, ids) =>
    succeeded(
      await stack.post(`/1.1/idlists/likes/${action}.json`, {
        as: 'service',
        form: { owner_id, id: ids.join() },
      }),
    ),
});

const lists = [followerList(1), friendList(2), likeList(1, 'desc'), likeList(2, 'asc')];

const optionsFor = (list, cursor, count) => ({
  as: 'service',
  query: { ...list.query, cursor, count, stringify_ids: true },
});

async function checkedPage(list, cursor, count) {
  const reply = succeeded(await stack.get(list.path, optionsFor(list, cursor, count)));
  const fault = list.model.fault(reply.json, cursor, count, list.oldestFirst);
  if (fault) throw new Error(`${reply.headers['x-skein-cache']}: ${JSON.stringify(fault)}`);
  return reply;
}

/** To the end and back again. */
async function walk(list, count) {
  let { json: page } = await checkedPage(list, -1, count);
  for (const link of ['next_cursor', 'previous_cursor']) {
    while (page[link] !== 0) ({ json: page } = await checkedPage(list, page[link], count));
  }
}

const anyCursor = ({ model }, random) =>
  random.pick([-1, 1, 1, -1]) * (random.chance(0.3) ? 1 : random.between(2, model.next + 1));

async function edit(list, random) {
  const { entries } = list.model;
  const size = random.pick([1, 1, 1, 3, 60, 700]);
  const action = entries.length > 0 && random.chance(0.45) ? 'remove' : 'add';
  const start = random.pick([0, entries.length - 1, random.below(entries.length)]);
  const ids =
    action === 'add'
      ? range(0, size).map(() => random.pick(people))
      : entries.slice(start, start + size).map(({ id }) => id);
  await list.write(action, ids);
  for (const id of ids) list.model[action](id);
}

t.test('every page equals the model, through evictions and concurrent fills', async (t) => {
  let running = true;
  const repeat = async (seed, step) => {
    for (const own = seededRandom(seed); running;) await step(own);
  };
  const fill = async (own) => {
    const list = own.pick(lists);
    succeeded(await stack.get(list.path, optionsFor(list, anyCursor(list, own), own.pick(COUNTS))));
  };
  let evicted = 0;
  const evict = async (own) => {
    if (own.chance(0.15)) assert.equal(await stack.cache('flush_all'), 'OK\r\n');
    else evicted += await evictKeys(stack.memcached[0], () => own.chance(0.3));
  };
  const noise = [repeat('evict', evict), repeat('fill', fill), repeat('fill too', fill)];

  const editAndRead = async (list, index) => {
    const own = seededRandom(`list ${index}`);
    for (let step = 0; step < 120; step++) {
      await edit(list, own);
      await checkedPage(list, -1, 5000);
      await checkedPage(list, anyCursor(list, own), own.pick(COUNTS));
      if (step % 20 === 19) await walk(list, own.pick(COUNTS.slice(3)));
    }
  };
  await Promise.all(lists.map(editAndRead)).finally(() => (running = false));
  await Promise.all(noise);
  t.ok(evicted > 100, `${evicted} values were evicted`);
  t.ok(
    lists.every(({ model }) => model.next > 2048),
    'the lists span many blocks',
  );
});

t.test('once settled, the module answers repeated reads with the same bytes', async (t) => {
  await whenWarm(stack, lists[0].path, optionsFor(lists[0], -1, 1));
  await stack.cache('flush_all');
  let hits = 0;
  let differences = 0;
  for (let i = 0; i < 200; i++) {
    const list = random.pick(lists);
    const [cursor, count] = [anyCursor(list, random), random.pick(COUNTS)];
    const miss = await stack.direct.get(list.path, optionsFor(list, cursor, count));
    const repeated = await checkedPage(list, cursor, count);
    if (fromModule(repeated)) hits++;
    if (miss.text !== repeated.text || miss.headers.etag !== repeated.headers.etag) differences++;
  }
  t.equal(differences, 0);
  t.ok(hits >= 180, `the module answered ${hits} of 200`);
  for (const list of lists) await walk(list, 7);
});
