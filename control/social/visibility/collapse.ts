// The SQL form of `collapse`, for the reposts that native/sk_filter.c cannot judge from the cache.
import type { TimelineQuery } from '../../base/addon.js';
import { slices } from '../../base/concurrency/batcher.js';
import { Kind } from '../../store/lists/list.js';
import { readPositions, readSummaries } from '../../store/lists/queries.js';
import type { Sql } from '../../store/sql/pool.js';
import { channelId } from '../channels/names.js';
import { Flag, flagsOf, linkOf, type Post } from '../posts/post.js';
import { readPosts } from '../posts/queries.js';
import type { TimelineEntry } from '../timelines/entries.js';
import { holdsSql } from './barriers.js';
import { keepsFor, readHidden } from './home.js';

const SELECTS_PER_STATEMENT = 50;

/** Those of the ids that are in the reader's list of this kind. */
async function readHeld(sql: Sql, owner: bigint, kind: string, ids: readonly bigint[]) {
  const entries = [...new Set(ids)].map((id) => ({ kind, owner, id }));
  const positions = await readPositions(sql, entries);
  return new Set(entries.filter((_, at) => positions[at] !== undefined).map(({ id }) => id));
}

/** Those of the posts that belong in the home themselves. It reads no more of the circle than they name. */
async function readBelonging(sql: Sql, reader: bigint, query: TimelineQuery, posts: Post[]) {
  const users = posts.flatMap(({ author, replyToUser = author }) => [author, replyToUser]);
  const channelsOf = ({ channels = [] }: Post): bigint[] => channels.map(channelId);
  const followed = await readHeld(sql, reader, Kind.friends, users);
  const hidden = await readHidden(sql, reader, users);
  const joined = await readHeld(sql, reader, Kind['channel-follows'], posts.flatMap(channelsOf));
  const keeps = keepsFor({ followed, hidden }, query);
  return posts.filter((post) => {
    const { id, author, channelsOnly } = post;
    const flags = flagsOf(post);
    const comes =
      (!channelsOnly && (author === reader || followed.has(author))) ||
      channelsOf(post).some((channel) => joined.has(channel));
    return (
      comes && !(flags & query.without) && keeps({ id, origin: author, flags, link: linkOf(post) })
    );
  });
}

/** Each post's oldest repost in the home. It reads the fewer of its reposts and the reader's friends. */
async function readFirstReposts(sql: Sql, reader: bigint, originals: readonly bigint[]) {
  const [friends, ...reposters] = await readSummaries(sql, [
    { kind: Kind.friends, owner: reader },
    ...originals.map((owner) => ({ kind: Kind['post-reposters'], owner })),
  ]);
  const tables = ['posts r FORCE INDEX (by_original)', 'entries f FORCE INDEX (by_id)'];
  const selects = originals.flatMap((id, at) => {
    const order =
      (reposters[at]?.count ?? 0) <= (friends?.count ?? 0) ? tables : tables.toReversed();
    const reposts = `r.original_id = ${id} AND r.id > ${id}`;
    return [
      `SELECT ${at}, MIN(r.id) FROM ${order.join(' STRAIGHT_JOIN ')} WHERE ${reposts} AND f.id = r.author ` +
        `AND f.owner = ${reader} AND f.kind = '${Kind.friends}' AND ${holdsSql(Kind.mutes, reader, 'f.id')} IS NULL`,
      `SELECT ${at}, r.id FROM ${tables[0]} WHERE ${reposts} AND r.author = ${reader}`,
    ];
  });
  const first = new Map<bigint, bigint>();
  for (const slice of slices(selects, SELECTS_PER_STATEMENT)) {
    for (const [at, text] of await sql.rows<[number, string | null]>(slice.join(' UNION ALL '))) {
      if (text === null) continue;
      const [original, id] = [originals[at] as bigint, BigInt(text)];
      if (id < (first.get(original) ?? id + 1n)) first.set(original, id);
    }
  }
  return first;
}

/** The entries of a home, less the reposts whose post an older entry of that home has. */
export async function collapse(
  sql: Sql,
  reader: bigint,
  query: TimelineQuery,
  entries: TimelineEntry[],
) {
  const originalOf = ({ flags, link }: TimelineEntry) => (flags & Flag.repost ? link : undefined);
  const originals = [...new Set(entries.flatMap((entry) => originalOf(entry) ?? []))];
  if (originals.length === 0) return entries;
  const belonging = await readBelonging(sql, reader, query, await readPosts(sql, originals));
  const oldest = new Map(belonging.map(({ id }) => [id, id]));
  const others = originals.filter((id) => !oldest.has(id));
  for (const [original, id] of await readFirstReposts(sql, reader, others))
    oldest.set(original, id);
  return entries.filter((entry) => entry.id <= (oldest.get(originalOf(entry) ?? -1n) ?? entry.id));
}
