import { memcachedStats } from '../../harness/memcached.js';

/** SQL for the numbers `n` from 0 up to `count`, at most a million. It needs `createDigits`. */
export function numbersSql(count) {
  const places = [...String(count - 1)].map((_, place) => place);
  const sum = places.map((place) => `${10 ** place} * d${place}.d`).join(' + ');
  const tables = places.map((place) => `digits d${place}`).join();
  return `(SELECT ${sum} AS n FROM ${tables}) numbers WHERE n < ${count} ORDER BY n`;
}

export const createDigits = (stack) =>
  stack.sql(
    `CREATE TABLE digits SELECT 0 d UNION SELECT ${[...'123456789'].join(' UNION SELECT ')}`,
  );

export const keysRead = async (stack) => (await memcachedStats(stack.memcached[0])).cmd_get;

/** How far `work` moves each of the counters that `read` gives. It takes their options. */
export async function costOf(read, work) {
  // On MySQL, reading the count of rows moves it.
  const [earlier, before] = [await read(), await read({ atOnce: true })];
  await work();
  const after = await read({ atOnce: true });
  const own = (name) => (name === 'rows' ? before.rows - earlier.rows : 0);
  return Object.fromEntries(
    Object.keys(after).map((name) => [name, after[name] - before[name] - own(name)]),
  );
}
