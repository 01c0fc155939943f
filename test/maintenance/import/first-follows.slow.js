// A large file of follows, into a stack that has only users, is loaded aside and swapped in.
import { crc32 } from 'node:zlib';
import t from 'tap';
import { copyOf, leftByRestores } from '../export/held-restore.js';
import { fits } from '../../harness/assert.js';
import { follow, followersOf, range } from '../../harness/graph.js';
import { HttpClient } from '../../harness/http.js';
import { startSecondService } from '../../harness/more-processes.js';
import { act } from '../../harness/posts.js';
import { tryAct } from '../../harness/social.js';
import { freePort, seededRandom, startStack, until } from '../../harness/stack.js';

const random = seededRandom('first follows');
const STAR = 1;
const START_MS = 1_700_000_000_000;
/** The highest ids, which the sort cannot tell apart. */
const huge = () => 2n ** 63n - BigInt(random.between(1, 50));
const someone = () => (random.between(1, 20) === 1 ? huge() : random.between(10, 500));
const timed = (pair) => [...pair, START_MS + random.between(0, 100_000)];

// The star's followers span several pieces, and so do their repeats.
const rows = [
  ...range(0, 130_000).map(() => [random.between(10, 15_000), STAR]),
  ...range(0, 25_000).map(() => [someone(), someone()]),
  [2, 3],
  [4, 3],
].map(timed);
const body = `follower,followed,created_at\n${rows.join('\n')}`;
const loops = rows.filter(([from, to]) => from === to).length;

/** The sums that `storedSums` should give. `used` has the positions that lists have used up. */
function expectedSums(follows, used = {}) {
  const [lists, seen] = [new Map(), new Set()];
  let entries = 0;
  for (const [from, to, ms] of follows.toSorted((a, b) => a[2] - b[2])) {
    if (from === to || seen.size === seen.add(`${from} ${to}`).size) continue;
    for (const [list, id] of [
      [`G ${from}`, to],
      [`F ${to}`, from],
    ]) {
      const count = lists.get(list) ?? 0;
      lists.set(list, count + 1);
      entries += crc32(`${list} ${2 + (used[list] ?? 0) + count} ${id} ${ms}`);
    }
  }
  let summaries = 0;
  for (const [list, count] of lists) {
    const first = 2 + (used[list] ?? 0);
    summaries += crc32(`${list} ${count} ${first} ${first + count - 1} ${first + count}`);
  }
  return { added: seen.size, sums: [entries, summaries] };
}

async function storedSums(stack) {
  const sum = async (columns, from) => {
    const all = `SUM(CRC32(CONCAT_WS(' ', kind, owner, ${columns}))) AS sum`;
    return Number((await stack.sql(`SELECT ${all} FROM ${from} kind IN ('F', 'G')`))[0].sum);
  };
  return [
    await sum('pos, id, created_ms', 'entries WHERE'),
    await sum('total, oldest_pos, newest_pos, next_pos', 'lists WHERE total > 0 AND'),
  ];
}

const sqlOf = (stack) => ({ query: async (query) => [await stack.sql(query)] });
const PATIENT = { timeoutMs: 300_000 };

const importAt = (site) => site.spawnCli(['import', '-', '--json'], { input: body }).finished;

/** Starts the import, and holds it at the statement that needs the table to itself. */
async function holdImport(stack, table, statement, start = () => importAt(stack)) {
  const reader = await stack.sqlConnection();
  await reader.query('START TRANSACTION');
  await reader.query(`SELECT 1 FROM ${table} LIMIT 1`);
  const finished = start();
  const isWaiting = async () =>
    (await stack.sql('SHOW PROCESSLIST')).some(({ Info }) => statement.test(Info));
  await until(isWaiting, statement.source, PATIENT);
  const kill = async (stop = () => stack.kill('control')) => {
    await stop();
    await until(async () => !(await isWaiting()), 'the statement to give up');
    reader.destroy();
  };
  return { finished, kill, release: () => reader.destroy() };
}

t.test('it shows all at once at every site, also after a run that was killed', async (t) => {
  const stack = await startStack(t, { sites: 2 });
  await follow(stack, 4, 3);
  await act(stack, 4, 'friendships/destroy', { user_id: 3 });
  await act(stack, 5, 'account/update_profile', { protected: true });
  const emptyLists = () => stack.sql('SELECT * FROM lists WHERE owner = 5');
  const before = await emptyLists();
  const followersAtSites = () => Promise.all(stack.sites.map((site) => followersOf(site, 3)));

  const first = await holdImport(stack, 'entries', /^RENAME TABLE/);
  t.strictSame(await followersAtSites(), [[], []]);
  t.equal((await tryAct(stack, 6, 'friendships/create', { user_id: 3 }))[0], 503);
  await first.kill();
  fits(t, await first.finished, { code: 1, stderr: /again/ });
  t.strictSame(await storedSums(stack), [0, 0]);

  // The killed run's fact is logged as soon as the next run has opened its gate.
  await stack.sql('UPDATE running_imports SET beat_ms = 0');
  const [, replica] = stack.sites;
  const second = await holdImport(stack, 'entries', /^RENAME TABLE/, () => importAt(replica));
  t.strictSame(await followersAtSites(), [[], []], 'these empty pages are cached now');
  second.release();
  const { added, sums } = expectedSums(rows, { 'G 4': 1, 'F 3': 1 });
  const counts = { added, self_loops: loops, existing: rows.length - added - loops, blocked: 0 };
  fits(t, JSON.parse((await second.finished).stdout), counts);
  t.strictSame((await followersOf(replica, 3)).sort(), ['2', '4']);
  t.strictSame(await storedSums(stack), sums);
  t.strictSame(await emptyLists(), before);
  t.strictSame(await leftByRestores(sqlOf(stack)), []);

  await follow(stack, 6, 3);
  const isEverywhere = async () => (await followersAtSites()).every((ids) => ids.length === 3);
  await until(isEverywhere, 'both sites', PATIENT);
  t.strictSame(await storedSums(replica), await storedSums(stack));
});

t.test('an abandoned run is cleared, and a write during the next is kept and heeded', async (t) => {
  const stack = await startStack(t);
  const port = await freePort();
  const doomed = await startSecondService(t, stack, { 'admin.port': port });
  const admin = new HttpClient(`http://127.0.0.1:${port}`, { token: stack.adminToken });
  t.teardown(() => admin.close());
  await follow(stack, 7, 8);
  await act(stack, 7, 'friendships/destroy', { user_id: 8 });
  const upload = () => admin.post('/admin/import', { body });
  const first = await holdImport(stack, 'change_log', /^ALTER TABLE change_log/, upload);
  await first.kill(doomed.stop);
  await stack.sql('UPDATE running_imports SET beat_ms = 0');
  await stack.sql(`UPDATE ${await copyOf(sqlOf(stack), 'progress')} SET beat_ms = 0`);
  await until(async () => (await leftByRestores(sqlOf(stack))).length === 0, 'the copies to go');

  const { finished, release } = await holdImport(stack, 'change_log', /^ALTER TABLE change_log/);
  await act(stack, 3, 'blocks/create', { user_id: 2 });
  release();
  const { added, sums } = expectedSums(rows.filter(([from]) => from !== 2));
  fits(t, JSON.parse((await finished).stdout), { added, blocked: 1 });
  t.strictSame(await storedSums(stack), sums);
  t.strictSame(await followersOf(stack, 3), ['4']);
  t.strictSame(await leftByRestores(sqlOf(stack)), []);
});

/** Does what a swap does, for one follow. */
async function swapIn(stack, from, to) {
  const sql = await stack.sqlConnection();
  await sql.query('BEGIN');
  for (const [owner, kind, id] of [
    [from, 'G', to],
    [to, 'F', from],
  ]) {
    await sql.query('INSERT INTO entries (owner, kind, pos, id, created_ms) VALUES (?, 2, ?, 0)', [
      [owner, kind],
      id,
    ]);
    await sql.query(
      'INSERT INTO lists (owner, kind, version, total, oldest_pos, newest_pos, next_pos) VALUES (?, 1, 1, 2, 2, 3)',
      [[owner, kind]],
    );
  }
  await sql.query('UPDATE log_head SET history = history ^ 1');
  await sql.query('COMMIT');
  sql.release();
}

t.test(
  "another run's swap is not undone, and shows to whoever repeats one of its follows",
  async (t) => {
    const stack = await startStack(t);
    const { finished, release } = await holdImport(stack, 'change_log', /^ALTER TABLE change_log/);
    await swapIn(stack, 6, 3);
    release();
    t.equal((await finished).code, 0);
    t.strictSame((await followersOf(stack, 3)).sort(), ['2', '4', '6']);

    t.strictSame(await followersOf(stack, 8), []);
    await swapIn(stack, 7, 8);
    await follow(stack, 7, 8);
    t.strictSame(await followersOf(stack, 8), ['7']);
  },
);
