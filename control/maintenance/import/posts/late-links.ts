// A reply that came before its parent, as when the parent's author was suspended, was stored as a
// plain post. A later run over its row links it.
import { appendToLog, lockLog } from '../../../store/log/log.js';
import { slices } from '../../../base/concurrency/batcher.js';
import { tracesChanged } from '../../../social/posts/rows.js';
import { applyWrites } from '../../../social/writes/commit.js';
import type { Write } from '../../../social/writes/write.js';
import { sourceOf } from '../../../social/channels/names.js';
import { idsAt } from '../../../social/posts/past-ids.js';
import {
  CHANNELS_ONLY_KIND,
  createdMs,
  TimelineKind,
  type Post,
} from '../../../social/posts/post.js';
import { readPosts } from '../../../social/posts/queries.js';
import type { Sql, SqlPool } from '../../../store/sql/pool.js';
import { isShownPost } from '../../../social/visibility/posts.js';
import { msOf, type PostRow } from './read.js';
import { idsIn, KnownPosts, selectFor } from './stored.js';
import { mayAnswer, saveLink } from './threads.js';

interface Link {
  reply: Post;
  parent: Post;
}

const OWN_KINDS = `kind IN ('${TimelineKind.posts}', '${CHANNELS_ONLY_KIND}')`;

/** The live posts that rows with no id of their own may have become. */
async function readOfSameTime(sql: Sql, rows: readonly PostRow[]): Promise<Post[]> {
  const ids = await selectFor<[string]>(
    sql,
    rows.map((row) => `owner = ${row.author} AND ${OWN_KINDS} AND ${idsAt(msOf(row))}`),
    (ranges) => `SELECT id FROM timelines FORCE INDEX (PRIMARY) WHERE ${ranges.join(' OR ')}`,
  );
  return readPosts(sql, ids.flat().map(BigInt));
}

const contentOf = ({ author, text, data }: Post | PostRow, ms: number, parent?: bigint): string =>
  JSON.stringify([String(author), ms, text, data, parent?.toString()]);

async function findLinks(sql: Sql, rows: readonly PostRow[]): Promise<Link[]> {
  const externalIds = idsIn(rows, 'externalId', 'replyTo');
  const known = await KnownPosts.read(sql, externalIds, idsIn(rows, 'skeinId', 'replyToSkeinId'));
  const isNameless = (row: PostRow) => (row.externalId ?? row.skeinId) === undefined;
  const byContent = new Map<string, Post[]>();
  for (const post of await readOfSameTime(sql, rows.filter(isNameless))) {
    if (post.externalId !== undefined) continue;
    const content = contentOf(post, createdMs(post.id), post.replyTo);
    if (!byContent.get(content)?.push(post)) byContent.set(content, [post]);
  }

  const links = new Map<bigint, Link>();
  for (const row of rows) {
    const parent = known.find(row.replyTo, row.replyToSkeinId);
    // A later post has only inherited the external id.
    if (!isShownPost(parent) || createdMs(parent.id) > msOf(row)) continue;
    const twin = (replyTo?: bigint) => byContent.get(contentOf(row, msOf(row), replyTo))?.shift();
    const reply = isNameless(row)
      ? (twin(parent.id) ?? twin())
      : known.find(row.externalId, row.skeinId);
    if (!isShownPost(reply) || reply.author !== row.author) continue;
    const isPlain = (reply.replyTo ?? reply.originalId) === undefined;
    if (isPlain && reply.id !== parent.id) links.set(reply.id, { reply, parent });
  }
  return [...links.values()];
}

/** A reply to a closed post must be in that channel, and a stored post keeps its own. */
const isAllowed = ({ reply, parent: { closedIn } }: Link): boolean =>
  closedIn === undefined || closedIn === reply.closedIn;

/** Every timeline that has the replies carries their flags and links, so its past has changed. */
function rebuildTimelines(replies: readonly Post[]): Write<void> {
  const authors = [...new Set(replies.map(({ author }) => author))];
  const names = [...new Set(replies.flatMap(({ channels = [] }) => channels))];
  return {
    authors,
    channels: names.map((name) => ({ name })),
    apply({ ledger: { sources } }) {
      for (const id of [...authors, ...names.map(sourceOf)]) sources.rebuild(sources.edit(id));
    },
  };
}

/** Gives those that it made. Each may change the thread of the next, which is therefore read again. */
async function saveLinks(sql: Sql, links: readonly Link[]): Promise<Link[]> {
  const saved: Link[] = [];
  for (const link of links) {
    const now = await readPosts(sql, [link.reply.id, link.parent.id]);
    const current = ({ id }: Post) => now.find((post) => post.id === id) as Post;
    const [reply, parent] = [current(link.reply), current(link.parent)];
    if (!(await mayAnswer(sql, reply, parent))) continue;
    await saveLink(sql, reply, parent);
    saved.push(link);
  }
  return saved;
}

/** Every writer waits for a transaction, and each link is six statements or more. */
const LINKS_AT_ONCE = 100;

function commitLinks(pool: SqlPool, pullAbove: number, rows: readonly PostRow[]) {
  return pool.transaction(async (sql) => {
    const head = await lockLog(sql);
    const links = await saveLinks(sql, (await findLinks(sql, rows)).filter(isAllowed));
    if (links.length === 0) return { linked: 0, seq: head.seq };
    await applyWrites(sql, [rebuildTimelines(links.map(({ reply }) => reply))], { pullAbove });
    const linked = await readPosts(
      sql,
      links.map(({ reply }) => reply.id),
    );
    const hiddenPosts = links.map(({ reply }) => String(reply.id));
    const { seq } = await appendToLog(sql, { lists: [], hiddenPosts, ...tracesChanged(linked) });
    return { linked: links.length, seq };
  });
}

/** `rows` are replies that were there already. Yields after each slice, with a `seq` if it wrote. */
export async function* linkLate(pool: SqlPool, pullAbove: number, rows: readonly PostRow[]) {
  for (const slice of slices(rows, LINKS_AT_ONCE)) {
    // Seldom is there any, so look before taking the lock.
    const links = await findLinks(pool, slice);
    const allowed = links.filter(isAllowed).length;
    const commit = allowed > 0 ? await commitLinks(pool, pullAbove, slice) : undefined;
    yield { linked: 0, ...commit, unlinked: links.length - allowed };
  }
}
