// Hangs a stored post under another. All of this needs the log's lock.
import {
  flagsOf,
  HiddenKind,
  linkOf,
  mentionedBy,
  optionalId,
  rootOf,
  TimelineKind,
  type Post,
} from '../../../social/posts/post.js';
import { channelRows, countReplies, tracesIn } from '../../../social/posts/rows.js';
import { timelineRows } from '../../../social/posts/store.js';
import { appendToLog } from '../../../store/log/log.js';
import { IDS_PER_STATEMENT } from '../../../store/sql/limits.js';
import type { Sql } from '../../../store/sql/pool.js';

/** Whether a post is the other, or answers it at any remove. */
async function descendsFrom(sql: Sql, post: Post, forebear: bigint): Promise<boolean> {
  const seen = new Set([post.id]);
  for (let id = post.replyTo; id !== undefined && !seen.has(id) && !seen.has(forebear);) {
    seen.add(id);
    const [row] = await sql.rows<[string | null]>(`SELECT reply_to FROM posts WHERE id = ${id}`);
    id = optionalId(row?.[0]);
  }
  return seen.has(forebear);
}

/** A root may join any other thread. A post that an export placed in a thread stays in that one. */
export async function mayAnswer(sql: Sql, reply: Post, parent: Post): Promise<boolean> {
  if (reply.conversationId === undefined) return rootOf(parent) !== reply.id;
  return rootOf(parent) === reply.conversationId && !(await descendsFrom(sql, parent, reply.id));
}

/** Each piece has a log entry of its own, so that no entry grows with the thread. */
async function moveConversation(sql: Sql, from: bigint, to: bigint): Promise<void> {
  for (const { conversation } of [TimelineKind, HiddenKind]) {
    const old = `owner = ${from} AND kind = '${conversation}'`;
    for (let after = '-1'; ;) {
      const rows = await sql.rows<[string]>(
        `SELECT id FROM timelines FORCE INDEX (PRIMARY) WHERE ${old} AND id > ${after} ` +
          `ORDER BY id LIMIT ${IDS_PER_STATEMENT}`,
      );
      if (rows.length === 0) break;
      const ids = rows.flat();
      const these = `id IN (${ids.join()})`;
      await sql.run(
        `UPDATE posts FORCE INDEX (PRIMARY) SET conversation_id = ${to} WHERE ${these}`,
      );
      await sql.run(
        `UPDATE timelines FORCE INDEX (PRIMARY) SET owner = ${to} WHERE ${old} AND ${these}`,
      );
      await appendToLog(sql, { lists: [], hiddenPosts: ids });
      after = ids.at(-1) as string;
    }
  }
}

/** Makes a plain post a reply. The caller must evict it, and rebuild its author's and channels' timelines. */
export async function saveLink(sql: Sql, reply: Post, parent: Post): Promise<void> {
  const root = rootOf(parent);
  const linked = { ...reply, replyTo: parent.id, replyToUser: parent.author, conversationId: root };
  const post = { ...linked, mentions: mentionedBy(linked) };
  await sql.run(
    `UPDATE posts SET reply_to = ${parent.id}, reply_to_user = ${parent.author}, ` +
      `conversation_id = ${root}, mentions = ? WHERE id = ${post.id}`,
    [post.mentions.join() || null],
  );
  const rows = timelineRows({ post: { ...post, channels: undefined }, external: post.externalId });
  await sql.run(
    `INSERT INTO timelines (owner, kind, id, external_id, origin, flags, link) VALUES ${rows.join()} ` +
      'ON DUPLICATE KEY UPDATE flags = VALUES(flags), link = VALUES(link)',
  );
  // While its author's protection is changing, its rows in channels may be of either kind.
  for (const { owner } of channelRows([post])) {
    await sql.run(
      `UPDATE timelines SET flags = ${flagsOf(post)}, link = ${linkOf(post) ?? 'NULL'} WHERE owner = ${owner} ` +
        `AND kind IN ('${TimelineKind.posts}', '${HiddenKind.posts}') AND id = ${post.id}`,
    );
  }
  await countReplies(sql, tracesIn('replies', [post]), 1);
  if (reply.conversationId === undefined) await moveConversation(sql, reply.id, root);
}
