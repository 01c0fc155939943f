import { slices } from '../../base/concurrency/batcher.js';
import type { TimelinePosts, TimelineQuery } from '../../base/addon.js';
import { optionalId } from '../posts/post.js';
import type { Sql } from '../../store/sql/pool.js';

export interface TimelineEntry {
  id: bigint;
  external?: bigint;
  origin?: bigint;
  flags: number;
}

export interface Seek extends Omit<TimelineQuery, 'count'> {
  kind: string;
  owners: readonly bigint[];
  /** Entries that originate with these users are left out. */
  hidden?: ReadonlySet<bigint>;
  limit: number;
}

interface Source {
  owner: bigint;
  maxId: bigint;
  rows: number;
}

const NONE = 2n ** 64n - 1n;
const SEEKS_PER_STATEMENT = 200;

export function toPosts(entries: readonly TimelineEntry[]): TimelinePosts {
  const posts = new BigUint64Array(entries.length * 4);
  entries.forEach(({ id, external = NONE, origin = NONE, flags }, index) => {
    posts.set([id, external, origin, BigInt(flags)], index * 4);
  });
  return posts;
}

export const idsOf = (posts: TimelinePosts): bigint[] =>
  Array.from(posts.filter((_, index) => index % 4 === 0));

/** Reads up to `step` more entries of each source, and moves it below them. */
async function advance(sql: Sql, seek: Seek, sources: Source[], above: bigint, step: number) {
  const entries: TimelineEntry[] = [];
  const filter = seek.without ? `AND flags & ${seek.without} = 0` : '';
  for (const slice of slices(sources, SEEKS_PER_STATEMENT)) {
    // A join or a correlated subquery would scan from each author's newest post, at any depth.
    const selects = slice.map((source, index) => {
      source.rows = 0;
      return (
        `(SELECT ${index}, id, external_id, origin, flags FROM timelines FORCE INDEX (PRIMARY) ` +
        `WHERE owner = ${source.owner} AND kind = '${seek.kind}' AND id > ${above} ` +
        `AND id <= ${source.maxId} ${filter} ORDER BY id DESC LIMIT ${step})`
      );
    });
    type Row = [source: number, string, string | null, string | null, number];
    for (const [index, text, external, origin, flags] of await sql.rows<Row>(
      selects.join(' UNION ALL '),
    )) {
      const source = slice[index] as Source;
      const id = BigInt(text);
      source.rows++;
      if (id <= source.maxId) source.maxId = id - 1n;
      entries.push({ id, external: optionalId(external), origin: optionalId(origin), flags });
    }
  }
  return entries;
}

/**
 * The newest entries of many timelines, merged. It seeks once into each, and goes deeper only into
 * those that may still hold one of the newest. Run it in a snapshot.
 */
export async function seekNewest(sql: Sql, seek: Seek): Promise<TimelineEntry[]> {
  const { limit, hidden, maxId } = seek;
  let sources = seek.owners.map((owner) => ({ owner, maxId, rows: 0 }));
  let best: TimelineEntry[] = [];
  let step = Math.min(limit, Math.ceil((2 * limit) / sources.length));
  for (;;) {
    const above = best[limit - 1]?.id ?? seek.sinceId;
    sources = sources.filter((source) => source.maxId > above);
    if (sources.length === 0) return best;

    const found = await advance(sql, seek, sources, above, step);
    best = best
      .concat(found.filter(({ origin }) => origin === undefined || !hidden?.has(origin)))
      .sort((a, b) => (a.id < b.id ? 1 : -1))
      .slice(0, limit);
    sources = sources.filter((source) => source.rows === step);
    step = Math.min(step * 4, Math.max(limit, 1000));
  }
}
