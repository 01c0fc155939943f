// Memory for each cached id, beside a Redis sorted set of the same ids.
import { equal } from 'node:assert/strict';
import { followersOf } from '../harness/graph.js';
import { seededRandom } from '../harness/random.js';
import { startRedis } from './peers/redis.js';
import { loadFollowerLists, pagePath } from './rig/lists.js';
import { startSkeinNginx } from './rig/nginx.js';
import { warmReads } from './rig/reads.js';
import { figure, printReport, progress, ratio, whole } from './rig/report.js';
import { withStack } from './rig/session.js';
import { needProgram } from './rig/wrk.js';

const SIZES = [1000, 10_000, 100_000];
const IDS_PER_ROW = 100_000;
const PAGE = 1000;
const LISTPACK_ENTRIES = { usual: 128, raised: 1000 };

/** Whole chunks, so keys, item headers and the slabs' rounding all count. */
async function chunkBytes(stack) {
  const stats = await stack.cache('stats slabs');
  const classes = stats.matchAll(/:chunk_size (\d+).*?:used_chunks (\d+)/gs);
  return [...classes].reduce((sum, [, size, used]) => sum + size * used, 0);
}

async function cachedBytes(stack, skein, lists) {
  const before = await chunkBytes(stack);
  const requests = lists.flatMap(({ owner, size }) =>
    Array.from({ length: size / PAGE }, (_, at) => ({ path: pagePath(owner, PAGE, at * PAGE) })),
  );
  await warmReads(skein, requests);
  return (await chunkBytes(stack)) - before;
}

async function sortedSetBytes(stack, redis, lists, listpackEntries) {
  await redis.config('SET', 'zset-max-ziplist-entries', listpackEntries);
  let bytes = 0;
  for (const { owner, size } of lists) {
    const key = `followers:${owner}`;
    const ids = (await followersOf(stack.http, owner)).reverse();
    equal(
      await redis.zadd(
        key,
        ids.flatMap((id, position) => [position, id]),
      ),
      size,
    );
    bytes += await redis.memory('USAGE', key, 'SAMPLES', 0);
    await redis.del(key);
  }
  return bytes;
}

export async function run() {
  needProgram('redis-server');
  const random = seededRandom('size');
  const groups = [false, true].flatMap((smallIds) =>
    SIZES.map((size) =>
      Array.from({ length: IDS_PER_ROW / size }, () => ({ owner: random.id(), size, smallIds })),
    ),
  );
  const rows = [];
  await withStack(async (session) => {
    const { stack } = session;
    progress(`loading ${whole(groups.length * IDS_PER_ROW)} ids`);
    await loadFollowerLists(stack, groups.flat());
    const skein = await startSkeinNginx(session, { cache: { localMb: 0 } });
    const { client } = await startRedis(session);
    const { usual, raised } = LISTPACK_ENTRIES;
    for (const lists of groups) {
      const [{ size, smallIds }] = lists;
      const cached = await cachedBytes(stack, skein, lists);
      const sorted = await sortedSetBytes(stack, client, lists, usual);
      const packed = size <= raised && (await sortedSetBytes(stack, client, lists, raised));
      rows.push([
        smallIds ? 'below 10 million' : '19 digits',
        whole(size),
        ...[cached, sorted, packed].map((bytes) => (bytes ? figure(bytes / IDS_PER_ROW) : '')),
        ratio(cached, sorted),
      ]);
    }
  });
  printReport({
    title: 'Bytes for each cached id',
    headings: ['ids', 'list', 'Skein', 'Redis', 'Redis as a listpack', 'Skein / Redis'],
    rows,
    note: `${whole(IDS_PER_ROW)} ids in each row.`,
  });
}
