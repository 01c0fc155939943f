import t from 'tap';
import { changeFollows, range, succeeded } from '../../harness/graph.js';
import { ModelList } from '../../harness/model/list.js';
import { rowsExamined } from '../../harness/sql-counters.js';
import { seededRandom, startStack } from '../../harness/stack.js';

const stack = await startStack(t);
const random = seededRandom('intersections');
const FIRST = 1000;

const mutuals = async (user_id, query) =>
  succeeded(
    await stack.get('/1.1/friends/mutual_ids.json', {
      query: { user_id, stringify_ids: true, ...query },
      as: user_id,
    }),
  ).json;

/** One side of the follows, which is all that is read here. */
async function insertList(owner, kind, ids) {
  const rows = ids.map((id, at) => [owner, kind, at + 2, id, 0]);
  await stack.sql('INSERT INTO entries (owner, kind, pos, id, created_ms) VALUES ?', [rows]);
  await stack.sql(
    'INSERT INTO lists (owner, kind, version, total, oldest_pos, newest_pos, next_pos) VALUES (?)',
    [[owner, kind, 1, ids.length, 2, ids.length + 1, ids.length + 2]],
  );
}

/** The user follows `count`, and those at the indexes that `isMatch` picks follow back, as do `further`. */
async function build(user, count, further, isMatch) {
  const friends = range(FIRST, count);
  const followers = [...friends.filter((_, at) => isMatch(at)), ...range(FIRST + count, further)];
  await insertList(user, 'G', friends);
  await insertList(user, 'F', followers);
  const model = new ModelList();
  model.entries = friends
    .map((id, at) => ({ position: at + 2, id }))
    .filter((_, at) => isMatch(at));
  return { user, count, model };
}

const CASES = {
  short: await build(1, 60, 10, (at) => at % 3 === 1),
  common: await build(2, 12_000, 0, (at) => at % 2 === 1),
  rare: await build(3, 12_000, 5100, (at) => [10, 11, 6000, 11_900].includes(at)),
  none: await build(4, 30, 30, () => false),
};

for (const [name, { user, count: length, model }] of Object.entries(CASES)) {
  t.test(`pages in both directions, with and without a total: ${name}`, async (t) => {
    const cursors = [-1, 0, 1, 2, -2, length + 9, -length - 9];
    while (cursors.length < 20) cursors.push(random.between(2, length) * random.pick([1, -1]));
    for (const cursor of cursors) {
      const count = random.pick([1, 2, 20, 5000]);
      const bare = await mutuals(user, { cursor, count, skip_total: true });
      const { total_count, ...page } = await mutuals(user, { cursor, count });
      t.strictSame(model.fault({ ...page, total_count }, cursor, count), undefined);
      t.strictSame(bare, page);
      const back = page.next_cursor || page.previous_cursor;
      if (page.ids.length > 0 || cursor === 0) continue;
      const end = cursor > 0 ? model.ids.slice(-1) : model.ids.slice(0, 1);
      t.strictSame((await mutuals(user, { cursor: back, count: 1 })).ids, end, 'the way back');
    }
  });
}

t.test('common matches are found at once, and counted once for each change', async (t) => {
  const { user, model } = CASES.common;
  const read = async (query) => {
    const before = await rowsExamined(stack);
    const { total_count } = await mutuals(user, { count: 20, ...query });
    return [total_count, (await rowsExamined(stack)) - before < 5000];
  };
  const total = model.entries.length + 1;
  await changeFollows(stack, [[FIRST, user]]);
  t.strictSame(await read({ skip_total: true }), [undefined, true]);
  t.strictSame(await read(), [total, false]);
  t.strictSame(await read({ cursor: 6000 }), [total, true]);
  await changeFollows(stack, [[FIRST, user]], 'destroy');
  t.strictSame(await read(), [total - 1, false]);
});
