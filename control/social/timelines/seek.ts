// Merges stored timelines in SQL, at a cost that does not grow with the depth or with their lengths.
import { slices } from '../../base/concurrency/batcher.js';
import { IDS_PER_STATEMENT } from '../../store/sql/limits.js';
import type { Sql } from '../../store/sql/pool.js';
import { optionalId } from '../posts/post.js';
import type { TimelineEntry } from './entries.js';

/** Some stored timelines, and which of their entries a reader is given. */
export interface Selection {
  kind: string;
  owners: readonly bigint[];
  /** The highest id in each timeline for which it is known. Most of them then need no read. */
  newest?: ReadonlyMap<bigint, bigint>;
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

type Column = string | null;
type Row = [owner: string, id: string, Column, Column, flags: unknown, Column];

const SEEKS_PER_STATEMENT = 200;
/** So many timelines are sought, to fill the page and so bound what is read of the others. */
const FIRST_SOUGHT = 64;

const entryOf = ([owner, id, external, origin, flags, link]: Row): TimelineEntry => ({
  id: BigInt(id),
  external: optionalId(external),
  origin: optionalId(origin),
  flags: Number(flags),
  link: optionalId(link),
  source: BigInt(owner),
});

function startAbove(range: Range, id: bigint): void {
  if (id > range.sinceId) range.sinceId = id;
}

function endBelow(range: Range, id: bigint): void {
  if (id <= range.maxId) range.maxId = id - 1n;
}

class Search {
  /** The first entries found so far, in order. */
  page: TimelineEntry[];

  constructor(
    private readonly sql: Sql,
    private readonly from: Selection,
    private readonly seek: Seek,
  ) {
    const { sinceId, maxId, without = 0 } = seek;
    this.page = (from.further ?? []).filter(
      ({ id, flags }) => id > sinceId && id <= maxId && !(flags & without),
    );
  }

  /** Finds what the range has for the page. Each slice of the timelines narrows it for the next. */
  async cover(range: Range): Promise<void> {
    const { owners, newest } = this.from;
    const { maxId } = range;
    const waiting: Source[] = [];
    for (const owner of owners) {
      const top = newest?.get(owner) ?? maxId;
      if (top <= range.sinceId) continue;
      waiting.push({ owner, sinceId: range.sinceId, maxId: top < maxId ? top : maxId, rows: 0 });
    }
    waiting.sort((a, b) => Number(b.maxId - a.maxId));

    await this.seekEach(waiting.slice(0, FIRST_SOUGHT));
    for (let done = FIRST_SOUGHT; done < waiting.length;) {
      const slice = waiting.slice(done, (done += Math.min(done, IDS_PER_STATEMENT)));
      const sources = this.narrowed(slice);
      if (sources.length > 0 && !(await this.sweep(sources))) await this.seekEach(sources);
    }
  }

  /** Nothing beyond the last of a full page can take a place on it. */
  private narrowed(sources: readonly Source[]): Source[] {
    const last = this.page[this.seek.limit - 1];
    const narrow = this.seek.oldestFirst ? endBelow : startAbove;
    if (last) for (const source of sources) narrow(source, last.id);
    return sources.filter(({ sinceId, maxId }) => maxId > sinceId);
  }

  /** Puts on the page what belongs there, and gives all that was read. */
  private async read(statement: string): Promise<TimelineEntry[]> {
    const { limit, oldestFirst = false } = this.seek;
    const found = (await this.sql.rows<Row>(statement)).map(entryOf);
    this.page = this.page
      .concat(this.from.keeps ? found.filter(this.from.keeps) : found)
      .sort((a, b) => (a.id < b.id === oldestFirst ? -1 : 1))
      // A post may come by several ways.
      .filter(({ id }, at, sorted) => id !== sorted[at - 1]?.id)
      .slice(0, limit);
    return found;
  }

  private select(owners: string, { sinceId, maxId }: Range): string {
    const { kind, where, rows: stored = STORED } = this.from;
    const { without } = this.seek;
    return (
      `SELECT t.owner, t.id, ${stored.external}, ${stored.origin}, ${stored.flags}, ${stored.link} ` +
      `FROM ${stored.from} WHERE t.owner ${owners} AND t.kind = '${kind}' ` +
      `AND t.id > ${sinceId} AND t.id <= ${maxId}` +
      (without ? ` AND ${stored.flags} & ${without} = 0` : '') +
      (where ? ` AND ${where}` : '')
    );
  }

  /**
   * Reads all that the sources have in range, which costs a fifth of a seek into each. False if
   * that is too much. The first source's range must take in the others'.
   */
  private async sweep(sources: readonly Source[]): Promise<boolean> {
    const most = 4 * this.seek.limit + FIRST_SOUGHT;
    const owners = `IN (${sources.map(({ owner }) => owner).join()})`;
    const found = await this.read(`${this.select(owners, sources[0] as Source)} LIMIT ${most}`);
    return found.length < most;
  }

  /** Seeks once into each, and goes deeper only into those that may still have something for the page. */
  private async seekEach(all: readonly Source[]): Promise<void> {
    const { limit } = this.seek;
    let step = Math.min(limit, Math.ceil((2 * limit) / Math.max(all.length, 1)));
    for (let sources = this.narrowed(all); sources.length > 0;) {
      for (const slice of slices(sources, SEEKS_PER_STATEMENT)) await this.advance(slice, step);
      sources = this.narrowed(sources.filter(({ rows }) => rows === step));
      step = Math.min(step * 4, Math.max(limit, 1000));
    }
  }

  /** Reads up to `step` more entries of each source, and moves it past them. */
  private async advance(sources: readonly Source[], step: number): Promise<void> {
    const { oldestFirst } = this.seek;
    const order = `ORDER BY t.id ${oldestFirst ? 'ASC' : 'DESC'} LIMIT ${step}`;
    // A join or a correlated subquery would scan from each author's newest post, at any depth.
    const selects = sources.map((source) => {
      source.rows = 0;
      return `(${this.select(`= ${source.owner}`, source)} ${order})`;
    });
    const byOwner = new Map(sources.map((source) => [source.owner, source]));
    for (const { source: owner, id } of await this.read(selects.join(' UNION ALL '))) {
      const source = byOwner.get(owner as bigint) as Source;
      source.rows++;
      (oldestFirst ? startAbove : endBelow)(source, id);
    }
  }
}

/**
 * Ids above which the page is likely to be full, descending: a timeline whose newest entry is in
 * range has at least that one for it. The last is the range's own end.
 */
function floorsOf({ newest }: Selection, { sinceId, maxId, limit, oldestFirst }: Seek): bigint[] {
  const tops = BigInt64Array.from(oldestFirst ? [] : (newest?.values() ?? []))
    .filter((id) => id > sinceId && id <= maxId)
    .sort();
  const floors: bigint[] = [];
  for (let rank = Math.ceil(1.25 * limit); rank < tops.length; rank *= 4)
    floors.push(tops[tops.length - 1 - rank] as bigint);
  return [...floors, sinceId];
}

/** The first entries of many timelines, merged: the newest, unless `oldestFirst`. Run it in a snapshot. */
export async function seekEntries(sql: Sql, from: Selection, seek: Seek): Promise<TimelineEntry[]> {
  const search = new Search(sql, from, seek);
  let { maxId } = seek;
  for (const floor of floorsOf(from, seek)) {
    await search.cover({ sinceId: floor, maxId });
    if (search.page.length >= seek.limit) break;
    maxId = floor;
  }
  return search.page;
}
