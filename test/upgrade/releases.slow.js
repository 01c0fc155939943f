// Each folder here was written by a release, through record.js. Never change one: add another.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createConnection } from 'mysql2/promise';
import t from 'tap';
import { Child } from '../../dist/cli/stack/child.js';
import { stackPaths } from '../../dist/cli/stack/directory.js';
import { createSocketFolder, prepareMysql, socketPath } from '../../dist/cli/stack/mysql.js';
import { recordsOf } from '../../dist/social/timelines/records.js';
import { listen } from '../delivery/stream/listener.js';
import { fits } from '../harness/assert.js';
import { copyEmptyDatabase, SMALL_MYSQL } from '../harness/empty-database.js';
import { followersOf, whenWarm } from '../harness/graph.js';
import { memcachedKeys } from '../harness/memcached.js';
import { drained, HOME, queueOf, resumeQueue } from '../harness/posts.js';
import { scratchDirectory } from '../harness/scratch.js';
import { freePort, startStack, until } from '../harness/stack.js';
import { answerOf } from './calls.js';
import { checkHomes, checkLinks } from './links.js';
import { checkThreads } from './threads.js';
import { SETTINGS } from './world.js';

const RELEASES = ['schema-8'];

/** A stack's directory that holds the dump, and that no current code has opened. */
async function directoryWith(dump) {
  const paths = stackPaths(scratchDirectory());
  await copyEmptyDatabase(paths.root);
  createSocketFolder(paths);
  const server = new Child(await prepareMysql(paths, 'skein', SMALL_MYSQL));
  process.on('exit', () => server.kill());
  await server.start();
  const login = { socketPath: socketPath(paths), user: 'root', database: 'skein' };
  const sql = await createConnection({ ...login, multipleStatements: true });
  await sql.query(dump);
  // The port of the recording's memcached may be anyone's by now.
  const [[{ cache }]] = await sql.query('SELECT cache FROM site_state');
  const moved = String(cache).replace(/(?<=127\.0\.0\.1:)\d+/g, await freePort());
  await sql.query('UPDATE site_state SET cache = ?', [moved]);
  await sql.end();
  await server.stop();
  return paths.root;
}

async function isCached(stack, bytes) {
  const values = await stack.cache(`get ${(await memcachedKeys(stack.memcached[0])).join(' ')}`);
  return Buffer.from(values, 'latin1').includes(bytes);
}

/** A table of a snapshot, as objects. */
function rowsOf(snapshot, name) {
  const rows = [];
  let section;
  for (const line of snapshot
    .trimEnd()
    .split('\n')
    .map((text) => JSON.parse(text))) {
    if (!Array.isArray(line)) section = line;
    else if (section.table === name) {
      rows.push(Object.fromEntries(section.columns.map((column, at) => [column.name, line[at]])));
    }
  }
  return rows;
}

for (const release of RELEASES) {
  const read = (file) => readFileSync(join(import.meta.dirname, release, file), 'utf8');

  const calls = read('calls.jsonl')
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  const posts = rowsOf(read('snapshot.jsonl'), 'posts');

  /** The homes as last recorded, newest first, by reader. */
  function recordedHomes() {
    const homes = new Map();
    for (const { request, answer } of calls) {
      if (request.route !== 'statuses/home_timeline/ids' || answer.status !== 200) continue;
      const above = request.query.max_id ? homes.get(request.as) : [];
      homes.set(request.as, [...above, ...answer.body.ids]);
    }
    return homes;
  }

  async function replay(t, stack) {
    await checkLinks(t, stack.sql.bind(stack), posts);
    for (const { request, answer } of calls) {
      fits(t, await answerOf(stack, request), answer, JSON.stringify(request));
    }
    await checkHomes(t, stack, posts, recordedHomes());
  }

  const migrated = async (t) =>
    startStack(t, { dir: await directoryWith(read('database.sql')), set: SETTINGS });

  async function restored(t) {
    const stack = await startStack(t, { set: SETTINGS });
    fits(t, await stack.job('/admin/import', { body: read('snapshot.jsonl') }), { error: null });
    return stack;
  }

  t.test(`the database of ${release} answers as it did`, async (t) => {
    await replay(t, await migrated(t));
  });

  // A home that is read only afterwards is built from SQL, and so shows nothing of delivery.
  t.test(`what ${release} left undelivered reaches cached homes and streams`, async (t) => {
    const stack = await migrated(t);
    await stack.sql('UPDATE change_log SET created_ms = 1');
    const log = () => stack.sql('SELECT body FROM change_log ORDER BY seq');
    await until(async () => (await log()).length === 2, 'all that was delivered to be pruned');
    const events = (await log()).flatMap(({ body }) => JSON.parse(body).events);
    const [posted, deleted] = events;
    fits(t, await queueOf(stack), { paused: true, pending: events.length });

    const ends = [posted, deleted];
    const audiences = await Promise.all(ends.map(({ author }) => followersOf(stack, author)));
    // Several, since a delivery now and then trims an inbox, which folds its records in.
    for (const as of audiences.flat()) await whenWarm(stack, HOME, { as, query: { count: 1 } });
    const pushed = () => Promise.all(ends.map((event) => isCached(stack, recordsOf([event]))));
    const [reader, other] = await Promise.all(ends.map(({ author }) => listen(t, stack, author)));
    t.strictSame([await pushed(), reader.posts, other.deletes], [[false, false], [], []]);

    await resumeQueue(stack);
    await drained(stack);
    t.strictSame(await pushed(), [true, true]);
    await reader.receives(posted.id);
    await until(() => other.deletes.includes(deleted.id), 'the delete to be streamed');
    await until(async () => (await log()).length === 0, 'the rest to be pruned');
  });

  t.test(`the snapshot of ${release} answers as it did`, async (t) => {
    await replay(t, await restored(t));
  });

  for (const [source, open] of Object.entries({ database: migrated, snapshot: restored })) {
    t.test(`the posts in the ${source} of ${release} have threads and reposters`, async (t) => {
      const stack = await open(t);
      const accounts = rowsOf(read('snapshot.jsonl'), 'withheld_accounts');
      const idsIn = (wanted) =>
        accounts.filter(({ state }) => state === wanted).map(({ id }) => id);
      const [suspended, erased] = [idsIn('suspended'), idsIn('erased')];
      async function change(action, users) {
        for (const user of users) {
          fits(t, await stack.job(`/admin/users/${user}/${action}`), { state: 'done' });
        }
      }
      await checkThreads(t, stack, posts, [...suspended, ...erased]);
      await resumeQueue(stack);
      await change('restore', suspended);
      await checkThreads(t, stack, posts, erased);

      const linked = posts.filter((post) => post.reply_to ?? post.original_id);
      const authors = [...new Set(linked.map(({ author }) => author))];
      await change('suspend', authors);
      await checkThreads(t, stack, posts, [...authors, ...erased]);
      await change('restore', authors);
      await checkThreads(t, stack, posts, erased);
    });
  }
}
