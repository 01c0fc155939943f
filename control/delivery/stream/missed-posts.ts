import { slices } from '../../base/concurrency/batcher.js';
import { TimelineKind } from '../../social/posts/post.js';
import type { Sql } from '../../store/sql/pool.js';
import { readCircle } from '../../social/visibility/home.js';

interface Source {
  owner: bigint;
  above: bigint;
  rows: number;
}

const SEEKS_PER_STATEMENT = 200;

/** Reads up to `step` more entries of each source, and moves it above them. */
async function advance(sql: Sql, sources: Source[], through: bigint, step: number) {
  const entries: { id: bigint; origin: string | null }[] = [];
  for (const slice of slices(sources, SEEKS_PER_STATEMENT)) {
    const selects = slice.map((source, index) => {
      source.rows = 0;
      return (
        `(SELECT ${index}, id, origin FROM timelines FORCE INDEX (PRIMARY) ` +
        `WHERE owner = ${source.owner} AND kind = '${TimelineKind.posts}' ` +
        `AND id > ${source.above} AND id <= ${through} ORDER BY id LIMIT ${step})`
      );
    });
    type Row = [source: number, id: string, origin: string | null];
    for (const [index, text, origin] of await sql.rows<Row>(selects.join(' UNION ALL '))) {
      const source = slice[index] as Source;
      const id = BigInt(text);
      source.rows++;
      if (id > source.above) source.above = id;
      entries.push({ id, origin });
    }
  }
  return entries;
}

/** The oldest ids of a home within a range, oldest first. Run it in a snapshot. */
export async function readOldestOfHome(
  sql: Sql,
  reader: bigint,
  { above, through, limit }: { above: bigint; through: bigint; limit: number },
): Promise<bigint[]> {
  const { pushed, pulled, hidden } = await readCircle(sql, reader);
  let sources = [reader, ...pushed, ...pulled].map((owner) => ({ owner, above, rows: 0 }));
  let best: bigint[] = [];
  for (let step = Math.ceil(limit / sources.length); ; step = Math.min(step * 4, limit)) {
    const ceiling = best[limit - 1] ?? through;
    sources = sources.filter((source) => source.above < ceiling);
    if (sources.length === 0) return best;

    best = (await advance(sql, sources, ceiling, step))
      .filter(({ origin }) => origin === null || !hidden.has(BigInt(origin)))
      .map(({ id }) => id)
      .concat(best)
      .sort((a, b) => (a < b ? -1 : 1))
      .slice(0, limit);
    sources = sources.filter((source) => source.rows === step);
  }
}
