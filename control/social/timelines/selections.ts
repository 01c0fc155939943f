// Which stored entries make each type of timeline, for a viewer.
import type { Sql } from '../../store/sql/pool.js';
import { Flag, optionalId, TimelineKind } from '../posts/post.js';
import { reactionsKind } from '../reactions/reactions.js';
import { Barrier, barrierSql, seesSql } from '../visibility/barriers.js';
import { postsOf, readHidden, readHome } from '../visibility/home.js';
import type { Viewer } from '../visibility/viewer.js';
import type { Selection, TimelineEntry } from './seek.js';

/** The owner is a post for `replies`, the root for `conversation`, and else a user. */
export interface TimelineRef {
  type: 'home' | 'user' | 'mentions' | 'replies' | 'conversation' | 'reactions';
  owner: bigint;
  /** For `reactions`: their name. */
  reaction?: string;
}

type Select = (sql: Sql, timeline: TimelineRef, viewer: Viewer) => Selection | Promise<Selection>;

const byOthers = (kind: string, owner: bigint, viewer: Viewer): Selection => ({
  kind,
  owners: [owner],
  where: seesSql(viewer, 't.origin'),
});

/** Most posts get no reply, so a root has no row in its own conversation. */
async function readRoot(sql: Sql, root: bigint, viewer: Viewer): Promise<TimelineEntry[]> {
  const rows = await sql.rows<[string | null, string | null, number]>(
    'SELECT t.external_id, t.origin, t.flags FROM posts p STRAIGHT_JOIN timelines t FORCE INDEX (PRIMARY) ' +
      `ON t.owner = p.author AND t.kind = '${TimelineKind.posts}' AND t.id = p.id ` +
      `WHERE p.id = ${root} AND ${seesSql(viewer, 'p.author')} AND ${seesSql(viewer, 't.origin')}`,
  );
  return rows.map(([external, origin, flags]) => ({
    id: root,
    external: optionalId(external),
    origin: optionalId(origin),
    flags,
  }));
}

export const SELECTIONS: Record<TimelineRef['type'], Select> = {
  home: (sql, { owner }) => readHome(sql, owner),
  user: (_, { owner }, viewer) => ({
    ...postsOf([owner]),
    where: `${barrierSql(viewer, 't.origin')} = ${Barrier.none}`,
  }),
  mentions: async (sql, { owner }, viewer) => ({
    ...postsOf([owner], await readHidden(sql, owner)),
    ...byOthers(TimelineKind.mentions, owner, viewer),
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
      from: 'entries t FORCE INDEX (by_id) STRAIGHT_JOIN posts p FORCE INDEX (PRIMARY) ON p.id = t.id',
      external: 'p.external_id',
      origin: 'p.author',
      flags: `IF(p.reply_to IS NULL, 0, ${Flag.reply})`,
    },
    where: `p.deleted = 0 AND ${seesSql(viewer, 'p.author')}`,
  }),
};

/** Whether replies stand under this root, which may itself be gone. */
export async function hasConversation(sql: Sql, root: bigint): Promise<boolean> {
  const rows = await sql.rows(
    `SELECT 1 FROM timelines WHERE owner = ${root} AND kind = '${TimelineKind.conversation}' LIMIT 1`,
  );
  return rows.length > 0;
}
