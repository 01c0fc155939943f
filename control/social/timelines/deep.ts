// Pages below the cached window, for a reader who follows many. Unless the posts nearby fill the page,
// one search finds which sources have the next few hundred entries, and each page within that stretch
// then reads only its own few.
// A stretch is a hint, so a page has nothing that SQL lacks. Whatever could add to a stretch drops
// the reader's inbox, and it holds only as long as that inbox does.
import { LRUCache } from 'lru-cache';
import { Replies, type TimelineQuery } from '../../base/addon.js';
import type { Trust } from '../../store/cache/trust.js';
import type { Sql, SqlPool } from '../../store/sql/pool.js';
import { NOBODY, postsOf, readHome } from '../visibility/home.js';
import type { TimelineEntry } from './entries.js';
import type { InboxFacts, Merges } from './merges.js';
import { FEW_SOURCES, findNearby, type Span } from './nearby.js';
import { seekEntries, type Seek } from './seek.js';

const SHORTEST_STRETCH = 800;
const PAGES_A_STRETCH = 8;
/** Each takes 13 to 26 KB. */
const READERS = 1000;

interface Stretch extends Span {
  /** The inbox that it was read after: its version and count of pulled sources, and the nodes' generations. */
  version: string;
  cluster: string;
  /** It has every entry above the floor, and up to `maxId`. */
  maxId: bigint;
}

const reaches = ({ floor, maxId, ids }: Stretch, seek: Seek): boolean =>
  seek.maxId <= maxId &&
  (seek.sinceId >= floor || (ids.at(-seek.limit) ?? maxId + 1n) <= seek.maxId);

/** Undefined if the span ends before the page does. It need say nothing of the `further` sources. */
async function readWithin(
  sql: Sql,
  { floor, ids, sources }: Span,
  { reader, pulled, hidden }: InboxFacts,
  seek: Seek & TimelineQuery,
  further: readonly bigint[] = [],
): Promise<TimelineEntry[] | undefined> {
  const newest = new Map<bigint, bigint>();
  const circle = { ...NOBODY, newest, hidden: new Set(hidden) };
  sources.forEach((source, at) => {
    const id = ids[at] as bigint;
    if (id <= seek.maxId && !newest.has(source) && !circle.hidden.has(source))
      newest.set(source, id);
  });
  // These are not pushed, so their past may change while the inbox stands.
  for (const source of [reader, ...pulled]) newest.delete(source);
  const owners = new Set([reader, ...pulled, ...further, ...newest.keys()]);
  const selection = postsOf([...owners], circle, seek);
  const sinceId = seek.sinceId > floor ? seek.sinceId : floor;
  const entries = await seekEntries(sql, selection, { ...seek, sinceId });
  return entries.length === seek.limit || sinceId === seek.sinceId ? entries : undefined;
}

async function readNearby(sql: Sql, inbox: InboxFacts, seek: Seek & TimelineQuery) {
  // Twice the page, since some are hidden from the reader.
  const span = await findNearby(sql, inbox.reader, seek, 2 * seek.limit);
  if (!span || (span.ids.length < seek.limit && span.floor > seek.sinceId)) return undefined;
  return readWithin(sql, span, inbox, seek, span.channels);
}

export class DeepPages {
  private readonly stretches = new LRUCache<bigint, Stretch>({ max: READERS });

  constructor(
    private readonly pool: SqlPool,
    private readonly trust: Trust,
    private readonly merges: Merges,
  ) {}

  /** Undefined if it is no page for a stretch. */
  async read(reader: bigint, seek: Seek & TimelineQuery): Promise<TimelineEntry[] | undefined> {
    const { maxId, watermark = 0n, oldestFirst, replies } = seek;
    if (maxId > watermark || oldestFirst || replies !== Replies.unhidden) return undefined;
    const { cluster } = await this.trust.current();
    const inbox = await this.merges.inboxOf(reader);
    if (!inbox) return undefined;

    const version = `${inbox.version} ${inbox.pulled.length}`;
    return this.pool.snapshot(async (sql) => {
      let stretch = this.stretches.get(reader);
      if (stretch?.version !== version || stretch.cluster !== cluster || !reaches(stretch, seek)) {
        const nearby = await readNearby(sql, inbox, seek);
        if (nearby) return nearby;
        const home = await readHome(sql, reader);
        if (home.owners.length <= FEW_SOURCES) return seekEntries(sql, home, seek);
        const limit = Math.max(SHORTEST_STRETCH, PAGES_A_STRETCH * seek.limit);
        // A post may leave one of those unnoticed, so it must be noted under any other source that it has.
        const unpushed = new Set([reader, ...inbox.pulled]);
        const owners = home.owners.filter((owner) => !unpushed.has(owner));
        const entries = await seekEntries(sql, { ...home, owners }, { sinceId: 0n, maxId, limit });
        stretch = {
          version,
          cluster,
          floor: (entries[limit - 1]?.id ?? 1n) - 1n,
          maxId,
          ids: BigInt64Array.from(entries, ({ id }) => id),
          sources: BigInt64Array.from(entries, ({ source }) => source as bigint),
        };
        this.stretches.set(reader, stretch);
      }
      const entries = await readWithin(sql, stretch, inbox, seek);
      if (!entries) this.stretches.delete(reader);
      return entries;
    });
  }
}
