// A chunk rewrites a page for each list that it touches. Once the tables outgrow the buffer pool,
// chunks that range over all owners read and write them again and again. So the rows go in stripes:
// ranges of owners whose pages fit the pool, each finished before the next.
import type { Sql } from '../../../store/sql/pool.js';
import type { Pair, PairSpool } from '../spool.js';

type Column = 'from' | 'to';
type Pairs = Pick<PairSpool, 'count' | 'sorted'>;

/** In both indexes, whose pages are two thirds full. */
const BYTES_PER_ENTRY = 130;
const SHARE_OF_POOL = 0.5;
/** Each reads the spool once, and may visit the other side's lists once more. */
const MOST_STRIPES = 32;
const SAMPLES = 4096;

export async function stripesFor(sql: Sql, entries: number): Promise<number> {
  const [[poolBytes] = []] = await sql.rows('SELECT @@innodb_buffer_pool_size');
  const wanted = (entries * BYTES_PER_ENTRY) / (Number(poolBytes) * SHARE_OF_POOL);
  return Math.min(Math.ceil(wanted), MOST_STRIPES);
}

function isSorted(pairs: Pairs, first: Column, second: Column): boolean {
  let last: Pair | undefined;
  for (const pair of pairs.sorted()) {
    const column = last?.[first] === pair[first] ? second : first;
    if (last && pair[column] < last[column]) return false;
    last = pair;
  }
  return true;
}

/**
 * The lists that this column's ids own each lie in one stripe, and so keep their order. Those of an
 * edge's other side span the stripes, and keep theirs only if their ids ascend.
 */
function columnToCut(pairs: Pairs, isEdge: boolean): Column | undefined {
  if (!isEdge) return 'from';
  if (isSorted(pairs, 'from', 'to')) return 'to';
  return isSorted(pairs, 'to', 'from') ? 'from' : undefined;
}

/** The lowest id of each stripe, such that they have about as many rows. */
function lowestIds(pairs: Pairs, column: Column, stripes: number): bigint[] {
  const step = Math.ceil(pairs.count / SAMPLES);
  const sample = new BigUint64Array(Math.ceil(pairs.count / step));
  let row = 0;
  for (const pair of pairs.sorted()) {
    if (row % step === 0) sample[row / step] = pair[column];
    row++;
  }
  sample.sort();
  const lowest = Array.from({ length: stripes }, (_, stripe) =>
    stripe === 0 ? 0n : (sample[Math.floor((stripe * sample.length) / stripes)] as bigint),
  );
  return [...new Set(lowest)];
}

/** Every pair once, and those of any one list oldest first. */
export function* inStripes(pairs: Pairs, stripes: number, isEdge: boolean): Generator<Pair, void> {
  const column = stripes > 1 && columnToCut(pairs, isEdge);
  if (!column) {
    yield* pairs.sorted();
    return;
  }
  const lowest = lowestIds(pairs, column, stripes);
  for (const [stripe, low] of lowest.entries()) {
    const end = lowest[stripe + 1] ?? 1n << 64n;
    for (const pair of pairs.sorted()) if (pair[column] >= low && pair[column] < end) yield pair;
  }
}
