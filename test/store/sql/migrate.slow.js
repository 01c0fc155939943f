import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { createConnection } from 'mysql2/promise';
import t from 'tap';
import { holders } from '../../../dist/store/sql/migrations/020-holders.js';
import { migrate, MIGRATIONS, SCHEMA_VERSION } from '../../../dist/store/sql/migrations/migrate.js';
import { fits } from '../../harness/assert.js';
import { spawnSkein } from '../../harness/cli.js';
import { range } from '../../harness/graph.js';
import { seededRandom, startStack, until } from '../../harness/stack.js';
import { linksOf } from '../../upgrade/links.js';
import { threadsOf } from '../../upgrade/threads.js';

const stack = await startStack(t);
const login = { socketPath: stack.mysqlSocket, user: 'root' };
const sql = await createConnection(login);
sql.on('error', () => {});
t.teardown(() => sql.destroy());
const DATABASE = 'trial';
const settings = { ...stack.settings.mysql, user: 'root', password: undefined, database: DATABASE };

async function startAfresh() {
  await sql.query(`DROP DATABASE IF EXISTS ${DATABASE}`);
  await sql.query(`CREATE DATABASE ${DATABASE}`);
  await sql.query(`USE ${DATABASE}`);
}

const rows = async (query) => (await sql.query({ sql: query, rowsAsArray: true }))[0];

/** Each table's definition and rows. What is drawn at random gets a name. */
async function contents() {
  const tables = [];
  for (const [table] of await rows('SHOW TABLES')) {
    tables.push(await rows(`SHOW CREATE TABLE ${table}`), await rows(`SELECT * FROM ${table}`));
  }
  const [[history]] = await rows('SELECT history FROM log_head WHERE history > 0');
  const [[id]] = await rows('SELECT database_id FROM log_head WHERE LENGTH(database_id) = 32');
  const text = JSON.stringify(tables, (_, value) => (value === history ? 'HISTORY' : value));
  return JSON.parse(text.replace(JSON.stringify(id), '"ID"'));
}

await startAfresh();
await migrate(settings);
const whole = await contents();

t.test('runs that start together migrate once', async (t) => {
  await startAfresh();
  const runs = await Promise.all([1, 2, 3].map(() => migrate(settings)));
  t.strictSame(runs.map(({ from }) => from).sort(), [0, SCHEMA_VERSION, SCHEMA_VERSION]);
  t.strictSame(await contents(), whole);
});

t.test('a migration can be interrupted after any statement', async (t) => {
  await startAfresh();
  // Each run dies one statement further on than the last, and starts over what that one left.
  for (const [index, statements] of MIGRATIONS.entries()) {
    for (let done = 1; done <= statements.length; done++) {
      const dying = [...MIGRATIONS.slice(0, index), [...statements.slice(0, done), 'DIE']];
      await t.rejects(migrate(settings, dying), /near 'DIE'/);
    }
  }
  t.strictSame(await migrate(settings), { from: SCHEMA_VERSION - 1, to: SCHEMA_VERSION });
  t.strictSame(await contents(), whole);
});

t.test('a killed statement is not run again', async (t) => {
  const killed = ["SIGNAL SQLSTATE '70100' SET MYSQL_ERRNO = 1317, MESSAGE_TEXT = 'killed'"];
  const signals = async () => (await sql.query("SHOW GLOBAL STATUS LIKE 'Com_signal'"))[0][0].Value;
  const before = Number(await signals());
  await t.rejects(migrate(settings, [...MIGRATIONS, killed]), /unavailable: killed/);
  t.equal(Number(await signals()), before + 1);
});

t.test('a newer schema is refused, and left alone', async (t) => {
  await sql.query('INSERT INTO schema_versions VALUES (?)', [SCHEMA_VERSION + 1]);
  const before = await contents();
  await t.rejects(migrate(settings), /schema version \d+, but .* Upgrade Skein/);
  t.strictSame(await contents(), before);
});

t.test('every stored mute gets its holder, and no other entry does', async (t) => {
  await startAfresh();
  await migrate(settings, MIGRATIONS.slice(0, MIGRATIONS.indexOf(holders)));
  // More lists than a piece takes, and one that is longer than a statement's stretches.
  const lists = range(0, 21_000).map((owner) => [owner, owner % 50 ? 'G' : 'M', 1]);
  lists.push([2n ** 63n - 1n, 'M', 10_500], [50, 'B', 3]);
  await sql.query('INSERT INTO lists (owner, kind, total, oldest_pos, newest_pos) VALUES ?', [
    lists.map(([owner, kind, total]) => [owner, kind, total, 7, 6 + total]),
  ]);
  await sql.query('INSERT INTO entries (owner, kind, pos, id, created_ms) VALUES ?', [
    lists.flatMap(([owner, kind, total]) => range(7, total).map((at) => [owner, kind, at, at, 0])),
  ]);
  await migrate(settings);
  const digest = (from) =>
    rows(`SELECT COUNT(*), SUM(CRC32(CONCAT(id, kind, owner))) FROM ${from}`);
  t.strictSame(await digest('holders'), await digest("entries WHERE kind = 'M'"));
});

const SUSPENDED = '7';

/** Rows of schema 8. Threads and lists of reposters run through all the pieces of a migration. */
function oldPosts() {
  const random = seededRandom('old posts');
  const posts = [];
  const plain = (author) => ({ author, deleted: 0, reply_to: null, original_id: null });
  for (let id = 1; id <= 30_000; id++) {
    const post = { id: String(id), ...plain(String(random.between(1, 20))) };
    // A chain 600 deep, reposts of the first nine, and replies to any post.
    if (id % 50 === 10 && id > 50) post.reply_to = String(id - 50);
    else if (id % 50 > 40) Object.assign(post, repost(id));
    else if (id > 10 && random.chance(0.5)) post.reply_to = String(random.between(1, id - 1));
    posts.push(post);
  }
  const change = (id, fields) => Object.assign(posts[id - 1], plain('1'), fields);
  change(15_010, { deleted: 1 });
  change(20, { reply_to: '29960' });
  change(21, { reply_to: '14021' });
  for (const [id, parent] of [
    [4021, 24_021],
    [24_021, 14_021],
    [14_021, 4021],
  ]) {
    change(id, { reply_to: String(parent) });
  }
  for (const post of posts) post.reply_to_user = posts[post.reply_to - 1]?.author ?? null;
  return posts;
}

const repost = (id) => ({
  original_id: String((id % 50) - 40),
  author: String(Math.ceil(id / 50)),
});

async function startWith(posts) {
  await startAfresh();
  await migrate(settings, MIGRATIONS.slice(0, 8));
  const columns = Object.keys(posts[0]);
  await sql.query(`INSERT INTO posts (${columns}, text) VALUES ?`, [
    posts.map((post) => [...Object.values(post), '']),
  ]);
  await sql.query(
    'INSERT INTO timelines (owner, kind, id, flags) ' +
      "SELECT author, IF(author = ?, 'p', 'P'), id, 0 FROM posts WHERE NOT deleted",
    [SUSPENDED],
  );
  await sql.query("INSERT INTO withheld_accounts VALUES (?, 'suspended', NULL, 1)", [SUSPENDED]);
}

/** What the tables say of these posts, in the form of `threadsOf`. */
async function storedThreads(ids) {
  const posts = new Map(ids.map((id) => [id, { replies: [], reposters: [], counts: {} }]));
  async function each(query, take) {
    for (const row of await rows(query)) {
      const [id, ...values] = row.map(String);
      if (posts.has(id)) take(posts.get(id), ...values);
    }
  }
  await each(
    'SELECT id, COALESCE(conversation_id, id), COALESCE(original_id, id) FROM posts',
    (post, root, original) => Object.assign(post, { root, original }),
  );
  await each(
    "SELECT id, owner FROM timelines WHERE kind = 'C'",
    (post, root) => (post.listedUnder = root),
  );
  await each("SELECT owner, id FROM timelines WHERE kind = 'R' ORDER BY id DESC", (post, id) =>
    post.replies.push(id),
  );
  await each("SELECT owner, id FROM entries WHERE kind = 'T' ORDER BY pos DESC", (post, id) =>
    post.reposters.push(id),
  );
  await each(
    'SELECT owner, kind, total FROM lists',
    (post, kind, total) => (post.counts[kind] = Number(total)),
  );
  return posts;
}

const storedLinks = () =>
  rows(
    'SELECT CAST(id AS CHAR), CAST(link AS CHAR) FROM timelines WHERE link IS NOT NULL ORDER BY timelines.id',
  );

t.test('a migration of 30,000 posts that is killed midway ends as an unbroken one', async (t) => {
  const posts = oldPosts();
  const config = join(stack.dir, 'trial.json');
  writeFileSync(config, JSON.stringify({ ...stack.settings, mysql: settings }));
  const start = () => spawnSkein(['migrate', '--config', config]);

  await startWith(posts);
  fits(t, await start().finished, { code: 0 });
  const unbroken = await contents();
  const wanted = threadsOf(posts, [SUSPENDED]);
  const wrong = [...(await storedThreads([...wanted.keys()]))].filter(([id, stored]) => {
    const { counts, listedUnder = id, ...found } = stored;
    const post = wanted.get(id);
    return !isDeepStrictEqual(
      [found, listedUnder, counts.R ?? 0, counts.T ?? 0],
      [post, post.root, post.replies.length, post.reposters.length],
    );
  });
  t.strictSame(wrong.slice(0, 3), []);
  const links = linksOf(posts);
  t.ok(isDeepStrictEqual(await storedLinks(), links), 'the links are right');

  await startWith(posts);
  const holder = await createConnection({ ...login, database: DATABASE });
  t.teardown(() => holder.destroy());
  async function killWhenHeld(lock, statement) {
    await holder.query('START TRANSACTION');
    await holder.query(lock);
    const run = start();
    const waiting = `SELECT 1 FROM information_schema.processlist WHERE info LIKE '${statement}'`;
    await until(async () => (await rows(waiting)).length > 0, 'the third piece', {
      timeoutMs: 120_000,
    });
    run.child.kill('SIGKILL');
    fits(t, await run.finished, { signal: 'SIGKILL' });
    await holder.query('ROLLBACK');
  }

  // The lock on this key stops the third piece at its reposters, once it has written its threads.
  await killWhenHeld(
    "INSERT INTO entries (owner, kind, pos, id, created_ms) VALUES (1, 'T', 250, 0, 0)",
    'INSERT INTO entries %(1,_T_,250,%',
  );
  t.strictSame(await rows('SELECT filled_id FROM log_head'), [[10_000]]);

  // Schema 13 must have its columns first, or the lock would hold up their making.
  const untilLinks = [...MIGRATIONS.slice(0, 12), MIGRATIONS[12].with(-1, 'DIE')];
  await t.rejects(migrate(settings, untilLinks), /near 'DIE'/);
  await killWhenHeld(
    "SELECT 1 FROM timelines WHERE owner = 251 AND kind = 'P' AND id = 12541 FOR UPDATE",
    'UPDATE posts %p.id > 10000 %',
  );
  t.strictSame(await rows('SELECT linked_id FROM log_head'), [[10_000]]);
  const early = links.filter(([id]) => id <= 10_000);
  t.ok(isDeepStrictEqual(await storedLinks(), early), 'two whole pieces have their links');

  fits(t, await start().finished, { code: 0 });
  // A diff of tables this large would take minutes.
  t.ok(isDeepStrictEqual(await contents(), unbroken), 'the tables are the same');
});
