import type { Drafts } from '../../store/lists/draft.js';
import { Kind, type EntryRef } from '../../store/lists/list.js';
import { deleteHiddenEntries, readLists, saveLists } from '../../store/lists/store.js';
import type { ListChange } from '../../store/log/log.js';
import type { Sql } from '../../store/sql/pool.js';
import { createdMs, type Post } from './post.js';

type Repost = Pick<Post, 'id' | 'author' | 'originalId'>;

const entryOf = ({ author, originalId: owner }: Omit<Repost, 'id'>): EntryRef[] =>
  owner === undefined ? [] : [{ kind: Kind['post-reposters'], owner, id: author }];

/** The lists of reposters that a transaction has read. The log's lock is their only one. */
export class Reposters {
  private readonly asked = new Map<string, EntryRef>();
  private drafts: Drafts | undefined;

  /** For those of the posts that are reposts. It reads nothing if it has them all. */
  async load(sql: Sql, posts: readonly Omit<Repost, 'id'>[]): Promise<Drafts | undefined> {
    const { size } = this.asked;
    for (const entry of posts.flatMap(entryOf)) this.asked.set(`${entry.owner}:${entry.id}`, entry);
    if (this.asked.size > size) this.drafts = await readLists(sql, [...this.asked.values()]);
    return this.drafts;
  }
}

/** Brings the lists of reposters in line with those of the posts that are reposts. Needs the log's lock. */
export async function saveReposters(
  sql: Sql,
  added: readonly Repost[],
  removed: readonly Repost[],
  known = new Reposters(),
): Promise<ListChange[]> {
  const drafts = await known.load(sql, [...added, ...removed]);
  if (!drafts) return [];
  const suspended = removed
    .flatMap(entryOf)
    .filter((entry) => !drafts.list(entry).remove(entry.id));
  await deleteHiddenEntries(sql, suspended);
  // An import adds its posts author by author.
  for (const post of added.toSorted((a, b) => Number(a.id - b.id))) {
    for (const entry of entryOf(post)) drafts.list(entry).add(entry.id, createdMs(post.id));
  }
  await saveLists(sql, drafts.changed);
  return drafts.changed.map(({ change }) => change);
}
