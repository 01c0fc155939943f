// The cards of what a page must know of its viewer. A withheld viewer has none.
import { surveyUnread, typesOf } from '../../social/notifications/notifications.js';
import { TimelineKind } from '../../social/posts/post.js';
import { reactorsKind } from '../../social/reactions/reactions.js';
import { MOST_HIDDEN, readBlockers } from '../../social/visibility/blockers.js';
import { readHidden } from '../../social/visibility/home.js';
import type { Held } from '../../store/cache/source.js';
import { itemsOf } from '../../store/ids/text.js';
import { oppositeOf, type KindRow } from '../../store/lists/kinds.js';
import { Kind, listCondition } from '../../store/lists/list.js';
import { readWithheld } from '../../store/lists/withheld.js';
import type { Sql } from '../../store/sql/pool.js';
import { Bit, hasBit, partOf, type Card } from './card.js';
import type { Made, Making } from './shown.js';

/** Of each kind. For a post older than all of these, the service asks SQL. */
const MOST_MARKS = 500;
/** The largest page, and some that its reader may not see. */
const MOST_MENTIONS = 256;
/** Of each kind. Their text must fit `group_concat_max_len`. */
const MOST_IN_CIRCLE = 32_768;
const BLOCKERS_PART = 2;

/** The stored kinds of a post's lists of users, in the order of the SK_MARK_* bits. */
export const markedKinds = (reactions: readonly string[]): string[] => [
  Kind['post-reposters'],
  ...reactions.map((name) => reactorsKind(name).letter),
];

const highestOf = (owner: bigint, kind: string, most: number): string =>
  `SELECT id FROM entries FORCE INDEX (by_id) WHERE ${listCondition({ kind, owner })} ORDER BY id DESC LIMIT ${most}`;

/** The ids that each query gives, ascending. One text costs the driver far less than a row for each. */
async function readSets(sql: Sql, queries: readonly string[]): Promise<BigUint64Array[]> {
  const columns = queries.map((query) => `(SELECT GROUP_CONCAT(id) FROM (${query}) ids) AS id_set`);
  const [row = []] = await sql.rows<(string | Buffer | null)[]>(`SELECT ${columns.join()}`);
  return row.map((text) => BigUint64Array.from(text?.toString().split(',') ?? [], BigInt).sort());
}

async function forEachViewer(
  sql: Sql,
  ids: bigint[],
  read: (id: bigint) => Promise<Card>,
): Promise<Made> {
  const withheld = await readWithheld(sql, ids);
  const made: Made = new Map();
  for (const id of ids) if (!withheld.has(id)) made.set(id, await read(id));
  return made;
}

/** A card that is `held` keeps its blockers, who may be too many to read again for each like. */
async function blockersFor(sql: Sql, viewer: bigint, held: Held | undefined) {
  if (held) return hasBit(held.bytes, Bit.crowded) ? undefined : partOf(held.bytes, BLOCKERS_PART);
  const blockers = await readBlockers(sql, viewer);
  return blockers.length > MOST_HIDDEN ? undefined : blockers;
}

export const viewerCards = (
  { sql, tallies: { reactions } }: Making,
  wanted: ReadonlyMap<bigint, Held | undefined>,
): Promise<Made> =>
  forEachViewer(sql, [...wanted.keys()], async (viewer) => {
    const [bars, ...marked] = await readSets(sql, [
      highestOf(viewer, Kind.bars, 1),
      `SELECT original_id AS id FROM posts FORCE INDEX (by_reposter) WHERE author = ${viewer} ` +
        `AND original_id IS NOT NULL ORDER BY original_id DESC LIMIT ${MOST_MARKS}`,
      ...reactions.map((name) =>
        highestOf(viewer, (oppositeOf(reactorsKind(name)) as KindRow).letter, MOST_MARKS),
      ),
    ]);
    const marks = new Map<bigint, number>();
    let floor = 0n;
    marked.forEach((posts, bit) => {
      const [oldest = 0n] = posts;
      if (posts.length === MOST_MARKS && oldest > floor) floor = oldest;
      for (const id of posts) marks.set(id, (marks.get(id) ?? 0) | (1 << bit));
    });
    const posts = BigUint64Array.from(marks.keys())
      .filter((id) => id > floor)
      .sort();
    const held = bars?.length ? wanted.get(viewer) : undefined;
    const blockers = bars?.length ? await blockersFor(sql, viewer, held) : '';
    return {
      version: held?.version,
      bits: blockers === undefined ? Bit.crowded : 0,
      words: [floor],
      parts: [
        posts,
        Uint32Array.from(posts, (id) => marks.get(id) as number),
        blockers ?? '',
        itemsOf(reactions.slice(1)),
      ],
    };
  });

/** Whose follower the viewer is, for the posts of protected accounts and closed channels. */
export const FOLLOWING_KINDS = [Kind.friends, Kind['channel-follows']];

export const circleCards = ({ sql }: Making, ids: bigint[]): Promise<Made> =>
  forEachViewer(sql, ids, async (viewer) => {
    const parts = await readSets(
      sql,
      FOLLOWING_KINDS.map((kind) => highestOf(viewer, kind, MOST_IN_CIRCLE + 1)),
    );
    return parts.some(({ length }) => length > MOST_IN_CIRCLE) ? { bits: Bit.crowded } : { parts };
  });

export const mentionCards = ({ sql }: Making, ids: bigint[]): Promise<Made> =>
  forEachViewer(sql, ids, async (owner) => {
    const hidden = await readHidden(sql, owner);
    const rows = await sql.rows<[id: string, origin: string, flags: number]>(
      `SELECT id, origin, flags FROM timelines FORCE INDEX (PRIMARY) WHERE owner = ${owner} ` +
        `AND kind = '${TimelineKind.mentions}' ORDER BY id DESC LIMIT ${MOST_MENTIONS + 1}`,
    );
    const kept = rows.slice(0, MOST_MENTIONS).filter(([, origin]) => !hidden.has(BigInt(origin)));
    return {
      words: [BigInt(rows[MOST_MENTIONS]?.[0] ?? 0)],
      parts: [
        BigUint64Array.from(kept, ([id]) => BigInt(id)),
        Uint8Array.from(kept, ([, , flags]) => flags),
      ],
    };
  });

export const unreadCards = ({ sql, tallies }: Making, ids: bigint[]): Promise<Made> =>
  forEachViewer(sql, ids, async (owner) => {
    const { count, actors, isWhole } = await surveyUnread(sql, owner, typesOf(tallies.reactions));
    return {
      bits: isWhole ? 0 : Bit.crowded,
      words: [BigInt(count)],
      parts: [BigUint64Array.from(actors)],
    };
  });
