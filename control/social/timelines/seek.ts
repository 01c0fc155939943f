import { slices } from '../../base/concurrency/batcher.js';
import type { TimelinePosts } from '../../base/addon.js';
import { optionalId } from '../posts/post.js';
import type { Sql } from '../../store/sql/pool.js';

export interface TimelineEntry {
  id: bigint;
  external?: bigint;
  origin?: bigint;
  flags: number;
  /** What a repost repeats, or the other user whom a reply answers. */
  link?: bigint;
}

/** Some stored timelines, and which of their entries a reader is given. */
export interface Selection {
  kind: string;
  owners: readonly bigint[];
  keeps?: (entry: TimelineEntry) => boolean;
  /** SQL that a row `t` must meet. */
  where?: string;
  /** If the rows `t` are not those of `timelines`: SQL for them, and for the rest of an entry. */
  rows?: typeof STORED;
  /** Entries that belong to the timeline with no row in it. */
  further?: readonly TimelineEntry[];
}

export const STORED = {
  from: 'timelines t FORCE INDEX (PRIMARY)',
  external: 't.external_id',
  origin: 't.origin',
  flags: 't.flags',
  link: 't.link',
};

interface Range {
  /** Exclusive. */
  sinceId: bigint;
  /** Inclusive. */
  maxId: bigint;
}

export interface Seek extends Range {
  limit: number;
  /** Entries with any of these flags are left out. */
  without?: number;
  oldestFirst?: boolean;
}

/** What is still unread of one timeline, and how many rows its last read gave. */
interface Source extends Range {
  owner: bigint;
  rows: number;
}

/** Of sk_post_t. */
const WORDS = 5;
const NONE = 2n ** 64n - 1n;
const SEEKS_PER_STATEMENT = 200;

export function toPosts(entries: readonly TimelineEntry[]): TimelinePosts {
  const posts = new BigUint64Array(entries.length * WORDS);
  entries.forEach(({ id, external = NONE, origin = NONE, flags, link = NONE }, index) => {
    posts.set([id, external, origin, BigInt(flags), link], index * WORDS);
  });
  return posts;
}

export const idsOf = (posts: TimelinePosts): bigint[] =>
  Array.from(posts.filter((_, index) => index % WORDS === 0));

export function entriesOf(posts: TimelinePosts): TimelineEntry[] {
  return idsOf(posts).map((id, index) => {
    const [external, origin, flags, link] = Array.from(
      posts.subarray(index * WORDS + 1, (index + 1) * WORDS),
      (word) => (word === NONE ? undefined : word),
    );
    return { id, external, origin, flags: Number(flags), link };
  });
}

function startAbove(range: Range, id: bigint): void {
  if (id > range.sinceId) range.sinceId = id;
}

function endBelow(range: Range, id: bigint): void {
  if (id <= range.maxId) range.maxId = id - 1n;
}

/** Reads up to `step` more entries of each source, and moves it past them. */
async function advance(
  sql: Sql,
  selection: Selection,
  seek: Seek,
  sources: Source[],
  step: number,
) {
  const entries: TimelineEntry[] = [];
  const { kind, where, rows: stored = STORED } = selection;
  const filter =
    (seek.without ? `AND ${stored.flags} & ${seek.without} = 0 ` : '') +
    (where ? `AND ${where}` : '');
  const columns = `t.id, ${stored.external}, ${stored.origin}, ${stored.flags}, ${stored.link}`;
  const order = `ORDER BY t.id ${seek.oldestFirst ? 'ASC' : 'DESC'} LIMIT ${step}`;
  for (const slice of slices(sources, SEEKS_PER_STATEMENT)) {
    // A join or a correlated subquery would scan from each author's newest post, at any depth.
    const selects = slice.map((source, index) => {
      source.rows = 0;
      return (
        `(SELECT ${index}, ${columns} FROM ${stored.from} ` +
        `WHERE t.owner = ${source.owner} AND t.kind = '${kind}' AND t.id > ${source.sinceId} ` +
        `AND t.id <= ${source.maxId} ${filter} ${order})`
      );
    });
    type Row = [
      source: number,
      string,
      string | null,
      string | null,
      flags: unknown,
      string | null,
    ];
    const rows = await sql.rows<Row>(selects.join(' UNION ALL '));
    for (const [index, text, external, origin, flags, link] of rows) {
      const source = slice[index] as Source;
      const id = BigInt(text);
      source.rows++;
      if (seek.oldestFirst) startAbove(source, id);
      else endBelow(source, id);
      entries.push({
        id,
        external: optionalId(external),
        origin: optionalId(origin),
        flags: Number(flags),
        link: optionalId(link),
      });
    }
  }
  return entries;
}

/**
 * The first entries of many timelines, merged: the newest, unless `oldestFirst`. It seeks once into
 * each, and goes deeper only into those that may still hold one of them. Run it in a snapshot.
 */
export async function seekEntries(sql: Sql, from: Selection, seek: Seek): Promise<TimelineEntry[]> {
  const { sinceId, maxId, limit, oldestFirst = false } = seek;
  let sources = from.owners.map((owner) => ({ owner, sinceId, maxId, rows: 0 }));
  let best = (from.further ?? []).filter(
    ({ id, flags }) => id > sinceId && id <= maxId && !(flags & (seek.without ?? 0)),
  );
  let step = Math.min(limit, Math.ceil((2 * limit) / Math.max(sources.length, 1)));
  for (;;) {
    sources = sources.filter((source) => source.maxId > source.sinceId);
    if (sources.length === 0) return best;

    const found = await advance(sql, from, seek, sources, step);
    best = best
      .concat(from.keeps ? found.filter(from.keeps) : found)
      .sort((a, b) => (a.id < b.id === oldestFirst ? -1 : 1))
      // A post may come by several ways.
      .filter(({ id }, at, sorted) => id !== sorted[at - 1]?.id)
      .slice(0, limit);
    sources = sources.filter((source) => source.rows === step);
    step = Math.min(step * 4, Math.max(limit, 1000));
    // Nothing beyond the last of a full page can take a place on it.
    const last = best[limit - 1];
    if (last) for (const source of sources) (oldestFirst ? endBelow : startAbove)(source, last.id);
  }
}
