// Which stored entries make each type of timeline, for a viewer.
import type { TimelineQuery } from '../../base/addon.js';
import { Kind, MAX_ID } from '../../store/lists/list.js';
import type { Sql } from '../../store/sql/pool.js';
import { CHANNELS_ONLY_KIND, Flag, optionalId, TimelineKind } from '../posts/post.js';
import { reactionsKind } from '../reactions/reactions.js';
import { Barrier, barrierSql, seesPostSql, seesSql } from '../visibility/barriers.js';
import { keepsFor, NOBODY, postsOf, readHidden, readHome } from '../visibility/home.js';
import type { Viewer } from '../visibility/viewer.js';
import type { TimelineEntry } from './entries.js';
import { seekEntries, STORED, type Selection } from './seek.js';

export interface TimelineRef {
  type:
    'home' | 'user' | 'mentions' | 'reactions' | 'replies' | 'conversation' | 'channel' | 'list';
  /** A user for the first four; then a post, a root, a channel as a source, and a curated list. */
  owner: bigint;
  /** For `reactions`: their name. */
  reaction?: string;
  /** Throws if the viewer may not see it. It is asked after each read. */
  check?: () => Promise<unknown>;
}

type Select = (
  sql: Sql,
  timeline: TimelineRef,
  viewer: Viewer,
  query: TimelineQuery,
) => Selection | Promise<Selection>;

const WITH_POST = 'STRAIGHT_JOIN posts p FORCE INDEX (PRIMARY) ON p.id = t.id';

const byOthers = (kind: string, owner: bigint, viewer: Viewer): Selection => ({
  kind,
  owners: [owner],
  rows: { ...STORED, from: `${STORED.from} ${WITH_POST}` },
  where: seesPostSql(viewer, 'p'),
});

const readCircleOf = async (sql: Sql, { user }: Viewer) =>
  user === undefined ? NOBODY : { ...NOBODY, hidden: await readHidden(sql, user) };

async function readVisibleMembers(sql: Sql, list: bigint, viewer: Viewer): Promise<bigint[]> {
  const rows = await sql.rows<[string]>(
    `SELECT m.id FROM entries m FORCE INDEX (by_id) WHERE m.owner = ${list} ` +
      `AND m.kind = '${Kind['list-members']}' AND ${seesSql(viewer, 'm.id')}`,
  );
  return rows.map(([id]) => BigInt(id));
}

/** Most posts get no reply, so a root has no row in its own conversation. */
async function readRoot(sql: Sql, root: bigint, viewer: Viewer): Promise<TimelineEntry[]> {
  const rows = await sql.rows<[string | null, string | null, number]>(
    'SELECT t.external_id, t.origin, t.flags FROM posts p STRAIGHT_JOIN timelines t FORCE INDEX (PRIMARY) ' +
      `ON t.owner = p.author AND t.kind IN ('${TimelineKind.posts}', '${CHANNELS_ONLY_KIND}') AND t.id = p.id ` +
      `WHERE p.id = ${root} AND ${seesPostSql(viewer, 'p')} AND ${seesSql(viewer, 't.origin')}`,
  );
  return rows.map(([external, origin, flags]) => ({
    id: root,
    external: optionalId(external),
    origin: optionalId(origin),
    flags,
  }));
}

export const SELECTIONS: Record<TimelineRef['type'], Select> = {
  home: (sql, { owner }, _viewer, { replies }) => readHome(sql, owner, replies),
  user: (_, { owner }, viewer) => ({
    ...postsOf([owner]),
    where: `${barrierSql(viewer, 't.origin')} = ${Barrier.none}`,
  }),
  mentions: async (sql, { owner }, viewer, query) => ({
    ...byOthers(TimelineKind.mentions, owner, viewer),
    keeps: keepsFor(await readCircleOf(sql, viewer), query),
  }),
  replies: (_, { owner }, viewer) => byOthers(TimelineKind.replies, owner, viewer),
  conversation: async (sql, { owner }, viewer) => ({
    ...byOthers(TimelineKind.conversation, owner, viewer),
    further: await readRoot(sql, owner, viewer),
  }),
  reactions: (_, { owner, reaction = '' }, viewer) => ({
    kind: reactionsKind(reaction).letter,
    owners: [owner],
    rows: {
      from: `entries t FORCE INDEX (by_id) ${WITH_POST}`,
      external: 'p.external_id',
      origin: 'p.author',
      flags: `IF(p.reply_to IS NULL, 0, ${Flag.reply})`,
      link: 'NULL',
    },
    where: `p.deleted = 0 AND ${seesPostSql(viewer, 'p')}`,
  }),
  channel: async (sql, { owner }, viewer, query) =>
    postsOf([owner], await readCircleOf(sql, viewer), query),
  async list(sql, { owner }, viewer, query) {
    const circle = await readCircleOf(sql, viewer);
    const members = await readVisibleMembers(sql, owner, viewer);
    return postsOf(
      members.filter((member) => !circle.hidden.has(member)),
      circle,
      query,
    );
  },
};

/** Whether the viewer sees any reply under this root, which may itself be gone. */
export async function hasConversation(sql: Sql, root: bigint, viewer: Viewer): Promise<boolean> {
  const replies = byOthers(TimelineKind.conversation, root, viewer);
  return (await seekEntries(sql, replies, { sinceId: 0n, maxId: MAX_ID, limit: 1 })).length > 0;
}
