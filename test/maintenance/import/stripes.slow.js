// A file whose lists outgrow the buffer pool is loaded a range of owners at a time.
import t from 'tap';
import { inStripes } from '../../../dist/maintenance/import/pairs/stripes.js';
import { PairSpool } from '../../../dist/maintenance/import/spool.js';
import { fits } from '../../harness/assert.js';
import { range } from '../../harness/graph.js';
import { act } from '../../harness/posts.js';
import { seededRandom, startStack, until } from '../../harness/stack.js';

const random = seededRandom('stripes');
const USERS = 1000;
const randomRows = (count) =>
  range(0, count).map(() => [random.between(1, USERS), random.between(1, USERS)]);
const sorted = (rows) => rows.toSorted((a, b) => a[0] - b[0] || a[1] - b[1]);
const swapped = (rows) => rows.map(([from, to]) => [to, from]);

function striped(rows, isEdge) {
  const spool = new PairSpool(700);
  for (const [from, to] of rows) spool.add(BigInt(from), BigInt(to), 0);
  const result = Array.from(inStripes(spool, 5, isEdge), ({ from, to }) => [from, to].map(Number));
  spool.close();
  return result;
}

/** Each list in its order, since the sort is stable. */
const listsOf = (rows) => rows.toSorted((a, b) => a[0] - b[0]).join(' ');

/** The range of a column's ids in the first sixth of the rows. */
function spread(rows, column) {
  const ids = rows.slice(0, rows.length / 6).map((row) => row[column]);
  return Math.max(...ids) - Math.min(...ids);
}

t.test('every list keeps its order', async (t) => {
  const rows = randomRows(6000);
  const nearlySorted = [...sorted(rows), [USERS, 1]];
  for (const [name, file, column] of [
    ['by follower', sorted(rows), 1],
    ['by followed', swapped(sorted(rows)), 0],
    ['but for its last row', nearlySorted],
    ['by follower alone', rows.toSorted((a, b) => a[0] - b[0])],
    ['not at all', rows],
  ]) {
    const result = striped(file, true);
    t.equal(listsOf(result), listsOf(file), `sorted ${name}`);
    t.equal(listsOf(swapped(result)), listsOf(swapped(file)));
    if (column === undefined) t.equal(result.join(' '), file.join(' '));
    else t.ok(spread(result, column) < USERS / 3);
  }
  const ofOneSide = striped(rows, false);
  t.equal(listsOf(ofOneSide), listsOf(rows), 'an id list may come in any order');
  t.ok(spread(ofOneSide, 0) < USERS / 3);
  const ofOneOwner = rows.map(([, id]) => [7, id]);
  t.equal(striped(ofOneOwner, false).join(' '), ofOneOwner.join(' '));
});

t.test('a run that is killed between stripes ends as an unbroken one', async (t) => {
  const stack = await startStack(t, { mysqlSizes: { bufferPoolMb: 8, redoLogMb: 32 } });
  const rows = sorted([[1, USERS + 1], [2, 900], ...randomRows(20_000)]);
  const input = rows.join('\n');
  await act(stack, 900, 'blocks/create', { user_id: 2 });
  const stored = async (kind) =>
    (
      await stack.sql('SELECT owner, id FROM entries WHERE kind = ? ORDER BY owner, pos', [kind])
    ).map(({ owner, id }) => [owner, id].map(Number));

  // One of the file's first rows needs this list, and is in the last stripe.
  const holder = await stack.sqlConnection();
  await holder.query('BEGIN');
  await holder.query("INSERT INTO lists (owner, kind) VALUES (?, 'F')", [USERS + 1]);
  await stack.admin.post('/admin/import', { body: input });
  await until(async () => (await stored('G')).length > 0, 'the first chunk');
  await stack.kill('control');
  await holder.query('ROLLBACK');
  holder.release();
  const before = await stored('G');
  t.equal(sorted(swapped(await stored('F'))).join(' '), before.join(' '), 'both sides agree');

  const { stdout } = await stack.cli(['import', '-', '--json'], { input });
  const isBlocked = (row) => ['2,900', '900,2'].includes(String(row));
  const loops = rows.filter(([from, to]) => from === to).length;
  const blocked = rows.filter(isBlocked).length;
  const wanted = rows.filter(
    (row, at) => row[0] !== row[1] && !isBlocked(row) && String(row) !== String(rows[at - 1]),
  );
  const added = wanted.length - before.length;
  fits(t, JSON.parse(stdout), {
    added,
    blocked,
    self_loops: loops,
    existing: rows.length - added - blocked - loops,
  });
  t.equal((await stored('G')).join(' '), listsOf(wanted));
  t.equal((await stored('F')).join(' '), listsOf(swapped(wanted)));
});
