import { Kind, type EntryRef } from '../../store/lists/list.js';
import { deleteHiddenEntries, lockLists, saveLists } from '../../store/lists/store.js';
import type { ListChange } from '../../store/log/log.js';
import type { Sql } from '../../store/sql/pool.js';
import { createdMs, type Post } from './post.js';

type Repost = Pick<Post, 'id' | 'author' | 'originalId'>;

const entriesOf = (posts: readonly Repost[]): (EntryRef & { ms: number })[] =>
  posts.flatMap(({ id, author, originalId: owner }) =>
    owner === undefined
      ? []
      : { kind: Kind['post-reposters'], owner, id: author, ms: createdMs(id) },
  );

/** Brings the lists of reposters in line with those of the posts that are reposts. Needs the log's lock. */
export async function saveReposters(
  sql: Sql,
  added: readonly Repost[],
  removed: readonly Repost[],
): Promise<ListChange[]> {
  // An import adds its posts author by author.
  const inOrder = added.toSorted((a, b) => Number(a.id - b.id));
  const [joining, leaving] = [entriesOf(inOrder), entriesOf(removed)];
  if (joining.length + leaving.length === 0) return [];
  const drafts = await lockLists(sql, { probes: [...joining, ...leaving] });
  const suspended = leaving.filter((entry) => !drafts.list(entry).remove(entry.id));
  await deleteHiddenEntries(sql, suspended);
  for (const entry of joining) drafts.list(entry).add(entry.id, entry.ms);
  await saveLists(sql, drafts.all);
  return drafts.changed.map(({ change }) => change);
}
