// Fills a stack with a graph and a day of posts, and reads each reader's home page once.
import { equal, ok } from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Kind } from '../../../dist/store/lists/list.js';
import { memcachedStats } from '../../harness/memcached.js';
import { drained } from '../../harness/posts.js';
import { seededRandom } from '../../harness/random.js';
import { scratchDirectory } from '../../harness/scratch.js';
import { generateGraph, writeLines } from '../import-graph.js';
import { readBodies } from '../rig/reads.js';
import { progress, whole } from '../rig/report.js';
import { timed } from '../rig/rounds.js';
import { CONNECTIONS, saveRequests } from '../rig/wrk.js';
import { generatePosts, profileOf } from './content.js';

export const READERS = 10_000;
export const PAGE = 20;

const POSTS_A_READER = 3;
/** Of the posts on a reader's page. */
const LIKED = 0.1;

async function step(what, work) {
  const { result, ms } = await timed(work);
  progress(`${what}: ${(ms / 1000).toFixed(1)} s`);
  return result;
}

async function runImport(stack, args) {
  const { code, stderr } = await stack.cli(['import', ...args]);
  equal(code, 0, stderr);
}

function importRows(stack, kind, name, lines) {
  const file = join(scratchDirectory(), name);
  writeFileSync(file, `${lines.join('\n')}\n`);
  return step(`importing ${kind}`, () => runImport(stack, [file, '--kind', kind]));
}

const importObjects = (stack, kind, rows) =>
  importRows(
    stack,
    kind,
    'rows.jsonl',
    rows.map((row) => JSON.stringify(row)),
  );

/** Returns each account's followers. */
async function importGraph(stack, file, scale) {
  if (!file) await writeLines((file = join(scratchDirectory(), 'graph.tsv')), generateGraph(scale));
  await runImport(stack, [resolve(file), '--time-column', 'none']);
  const rows = await stack.sql(
    `SET STATEMENT group_concat_max_len = ${2 ** 30} FOR
     SELECT owner, GROUP_CONCAT(id) AS ids FROM entries WHERE kind = ? GROUP BY owner`,
    [Kind.followers],
  );
  return new Map(rows.map(({ owner, ids }) => [owner, String(ids).split(',')]));
}

/** The newest posts of each account's home, up to a page. */
function homesOf(followers, posts) {
  const homes = new Map();
  for (const post of posts.toReversed()) {
    for (const reader of [post.user_id, ...(followers.get(post.user_id) ?? [])]) {
      if (!homes.has(reader)) homes.set(reader, []);
      if (homes.get(reader).length < PAGE) homes.get(reader).push(post);
    }
  }
  return homes;
}

/** Returns the readers, drawn from the accounts whose home fills a page. */
async function populate(stack, { file, readers: count }) {
  const random = seededRandom('screen');
  const followers = await step('importing the graph', () =>
    importGraph(stack, file, count / READERS),
  );
  const posts = generatePosts(random, followers, count * POSTS_A_READER);
  const homes = homesOf(followers, posts);
  const full = [...homes.keys()].filter((reader) => homes.get(reader).length === PAGE);
  ok(full.length >= count, `only ${whole(full.length)} homes fill a page: lower --readers`);
  const readers = random.shuffled(full).slice(0, count);

  const named = new Set([...posts.map((post) => post.user_id), ...readers]);
  const profiles = Array.from(named, (id) => profileOf(random, id));
  const likes = readers.flatMap((reader) =>
    homes
      .get(reader)
      .flatMap((post) => (random.chance(LIKED) ? `${reader},${post.external_id}` : [])),
  );
  await importObjects(stack, 'users', profiles);
  await importObjects(stack, 'posts', posts);
  await importRows(stack, 'post-reactions', 'likes.csv', ['user_id,post_id', ...likes]);
  await drained(stack);
  return readers;
}

/** The peers find the page by `reader`. Skein ignores it, and goes by the token. */
export const readerRequest = ({ id, headers }, route, query = '') => ({
  path: `/1.1/${route}.json?reader=${id}${query}`,
  headers,
});

/**
 * Returns the `readers`, each {id, headers}; their `requests`, also as a `file`; the `service`, and
 * its `bodies` for them; and `workingSetMb`, which is what reading them added to memcached.
 */
export async function loadScreen(stack, options) {
  const readers = (await populate(stack, options)).map((id) => ({
    id,
    headers: { authorization: `Bearer ${stack.token(id)}` },
  }));
  const requests = readers.map((reader) => readerRequest(reader, 'statuses/home_timeline'));
  const service = {
    name: 'Skein, service alone',
    url: stack.apiUrl,
    http: stack.direct,
    get pids() {
      return [stack.pids.control, ...stack.pids.memcached, stack.pids.mysql];
    },
  };
  const cachedMb = async () => (await memcachedStats(stack.memcached[0])).bytes / 2 ** 20;
  const before = await cachedMb();
  // Misses that come together share their queries.
  const bodies = await step('filling the cache', () => readBodies(service, requests, CONNECTIONS));
  const workingSetMb = (await cachedMb()) - before;
  progress(`memcached held ${before.toFixed(1)} MB, and gained ${workingSetMb.toFixed(1)}`);
  for (const body of bodies) equal(JSON.parse(body).length, PAGE, 'a page is not full');
  return { readers, requests, file: saveRequests(requests), service, bodies, workingSetMb };
}
