// Who belongs in a home: an entry of the reader's own, or of an author or a channel that the reader
// follows, unless the reader hides its author, its origin or the user whom it answers. Reads ask from
// the reader's end, and deliveries from the post's. A cached home is judged by native/sk_filter.c,
// with the circle that its inbox was given.
import { Replies, type TimelineQuery } from '../../base/addon.js';
import { Kind, type ListRef } from '../../store/lists/list.js';
import type { PostEvent } from '../../store/log/log.js';
import type { Sql } from '../../store/sql/pool.js';
import { isChannelSource } from '../channels/names.js';
import { Flag, TimelineKind } from '../posts/post.js';
import type { TimelineEntry } from '../timelines/entries.js';
import type { Selection } from '../timelines/seek.js';
import { readShownAccounts } from './accounts.js';
import { protectedSql } from './barriers.js';

/**
 * A reader hides those whom they mute, block or are blocked by. Others' replies to a suspended user
 * stay, so a mute counts in `hidden_entries` too. A bar never moves there.
 */
export const HIDING_KINDS = [Kind.mutes, Kind.bars];

/** A change to one of a user's lists of these kinds changes that user's home. */
export const CIRCLE_KINDS: readonly string[] = [
  Kind.friends,
  Kind['channel-follows'],
  ...HIDING_KINDS,
];

/** The people and channels that shape a reader's home. Nobody hidden is pushed or pulled. */
export interface Circle {
  /** Only the sources that have posts. */
  pushed: bigint[];
  pulled: bigint[];
  /** Each one's newest post, or 0. */
  newest?: ReadonlyMap<bigint, bigint>;
  hidden: ReadonlySet<bigint>;
  /** Users alone, with or without posts. */
  followed: ReadonlySet<bigint>;
}

export const NOBODY: Readonly<Circle> = {
  pushed: [],
  pulled: [],
  hidden: new Set(),
  followed: new Set(),
};

type Options = Pick<TimelineQuery, 'replies' | 'reader'>;

/** An entry's origin is the author of a repost's original, or of a post among others'. */
export function keepsFor(
  { hidden, followed }: Pick<Circle, 'hidden' | 'followed'>,
  { replies = Replies.all, reader }: Options,
) {
  return ({ origin, flags, link }: TimelineEntry): boolean => {
    if (origin !== undefined && hidden.has(origin)) return false;
    if (!(flags & Flag.reply) || link === undefined || replies === Replies.all) return true;
    return (
      !hidden.has(link) && (replies === Replies.unhidden || link === reader || followed.has(link))
    );
  };
}

/** What a cached value holds of these sources: the entries that belong whatever the options. */
export const postsOf = (
  owners: readonly bigint[],
  circle = NOBODY,
  options: Options = { replies: Replies.unhidden },
): Selection => ({
  kind: TimelineKind.posts,
  owners,
  newest: circle.newest,
  keeps: keepsFor(circle, options),
});

/** All of them, or those `among` some users. */
export async function readHidden(
  sql: Sql,
  reader: bigint,
  among?: readonly bigint[],
): Promise<Set<bigint>> {
  if (among?.length === 0) return new Set();
  const where = `owner = ${reader}${among ? ` AND id IN (${[...new Set(among)].join()})` : ''}`;
  // One statement, as a mute may move at any time.
  const rows = await sql.rows<[string]>(
    `SELECT id FROM entries FORCE INDEX (by_id) WHERE ${where} AND kind IN (?) UNION ALL ` +
      `SELECT id FROM hidden_entries FORCE INDEX (PRIMARY) WHERE ${where} AND kind = '${Kind.mutes}'`,
    [HIDING_KINDS],
  );
  return new Set(rows.map(([id]) => BigInt(id)));
}

export async function readCircle(sql: Sql, reader: bigint): Promise<Circle> {
  // Only with this order does every server read one row: MySQL needs the owner, and MariaDB no kind.
  const sourcesIn = (kind: string, source: string): string =>
    `SELECT ${source}, (SELECT t.id FROM timelines t FORCE INDEX (PRIMARY) WHERE t.owner = ${source} ` +
    `AND t.kind = '${TimelineKind.posts}' ORDER BY t.owner DESC, t.id DESC LIMIT 1), p.id FROM entries f FORCE INDEX (by_id) ` +
    `LEFT JOIN pulled_authors p ON p.id = ${source} WHERE f.owner = ${reader} AND f.kind = '${kind}'`;
  const hidden = await readHidden(sql, reader);
  const rows = await sql.rows<[id: string, post: string | null, pulled: string | null]>(
    `${sourcesIn(Kind.friends, 'f.id')} UNION ALL ${sourcesIn(Kind['channel-follows'], '-f.id')}`,
  );
  const followed = new Set<bigint>();
  const newest = new Map<bigint, bigint>();
  const circle: Circle = { pushed: [], pulled: [], newest, hidden, followed };
  for (const [text, post, pulled] of rows) {
    const id = BigInt(text);
    if (!isChannelSource(id)) followed.add(id);
    if (hidden.has(id)) continue;
    newest.set(id, BigInt(post ?? 0));
    if (pulled !== null) circle.pulled.push(id);
    else if (post !== null) circle.pushed.push(id);
  }
  return circle;
}

/** `sifting` leaves out the withheld authors whom a job has yet to take out of this home. */
export async function readHome(
  sql: Sql,
  reader: bigint,
  replies: number = Replies.unhidden,
  sifting = false,
): Promise<Selection> {
  const circle = await readCircle(sql, reader);
  const sources = [...circle.pushed, ...circle.pulled];
  const owners = [reader, ...(sifting ? await readShownAccounts(sql, sources) : sources)];
  return postsOf(owners, circle, { replies, reader });
}

/** One way of a post into homes, as `byWay` gives it. */
export type Way = Pick<PostEvent, 'author' | 'origin' | 'flags' | 'link'>;

/** Those besides its source whom a reader may hide. */
export const partiesOf = ({ origin, flags, link }: Way): string[] =>
  [origin, flags & Flag.reply ? link : undefined].filter((user) => user !== undefined);

/** The homes that a source's posts are offered to, besides an author's own. */
export const offeredTo = (source: bigint): ListRef =>
  isChannelSource(source)
    ? { kind: Kind['channel-followers'], owner: -source }
    : { kind: Kind.followers, owner: source };

/** The SQL form of hiding, as joins and a WHERE. A barred author is followed by no such reader. */
function unlessHidden(reader: string, way: Way): string {
  const hidings: [table: string, kind: string, user: string][] = [
    ['entries', Kind.mutes, way.author],
  ];
  for (const user of partiesOf(way))
    for (const kind of HIDING_KINDS) hidings.push(['entries', kind, user]);
  // A delete may outlast its author's suspension, as a reply does that of the user whom it answers.
  for (const user of [way.author, ...partiesOf(way)])
    hidings.push(['hidden_entries', Kind.mutes, user]);
  const joins = hidings.map(([table, kind, user], n) => {
    const index = table === 'entries' ? 'by_id' : 'PRIMARY';
    return (
      `LEFT JOIN ${table} h${n} FORCE INDEX (${index}) ` +
      `ON h${n}.owner = ${reader} AND h${n}.kind = '${kind}' AND h${n}.id = ${user}`
    );
  });
  return `${joins.join(' ')} WHERE ${hidings.map((_, n) => `h${n}.id IS NULL`).join(' AND ')}`;
}

/** SQL from FROM on: the other readers, `f.id`, in whose homes a post belongs by this way. */
export function fromOtherHomes(way: Way): string {
  const source = BigInt(way.author);
  const { kind, owner } = offeredTo(source);
  // Its author may have become protected since.
  const stays = isChannelSource(source)
    ? ` AND (${protectedSql(way.origin as string)} IS NOT TRUE OR (SELECT c.closed FROM channels c WHERE c.id = ${owner}))`
    : '';
  return `FROM entries f FORCE INDEX (by_id) ${unlessHidden('f.id', way)} AND f.owner = ${owner} AND f.kind = '${kind}'${stays}`;
}

/** The same for its author's own home. */
export const fromOwnHome = (way: Way): string =>
  `FROM (SELECT ${way.author} AS id) f ${unlessHidden('f.id', way)}`;
