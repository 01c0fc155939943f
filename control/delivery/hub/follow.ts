import { groupBy } from 'es-toolkit/array/groupBy';
import { consume, consumeOnce } from '../../store/log/consumers.js';
import type { LogEntry } from '../../store/log/log.js';
import { slices } from '../../base/concurrency/batcher.js';
import type { Sql } from '../../store/sql/pool.js';
import { isOpenToAll } from '../../social/visibility/viewer.js';
import { IDS_PER_STATEMENT } from '../../store/sql/limits.js';
import type { HubContext } from './context.js';
import { enqueue, takesUpdates, type Update } from './jobs.js';

const POSTS_PER_UPDATE = 50;

async function updatesOf(sql: Sql, entries: LogEntry[], only?: string[]): Promise<Update[]> {
  const posts = entries.flatMap(({ seq, change: { events = [] } }) =>
    events
      .filter(({ type, channelsOnly }) => (type === 'post' || type === 'edit') && !channelsOnly)
      .map(({ author, id }) => ({ seq, author, id })),
  );
  const byAuthor = groupBy(posts, ({ author }) => author);
  const before = (entries[0]?.seq ?? 0) - 1;
  const updates: Update[] = [];
  for (const authors of slices(Object.keys(byAuthor), IDS_PER_STATEMENT)) {
    const rows = await sql.rows<[id: string, author: string, since: string]>(
      `SELECT id, author, GREATEST(since_seq, ${before}) AS since FROM hub_subscriptions s ` +
        `WHERE author IN (${authors.join()}) AND ${takesUpdates(Date.now())}` +
        (only ? ` AND id IN (${only.join()})` : ''),
    );
    for (const alike of Object.values(groupBy(rows, ([, author, since]) => `${author} ${since}`))) {
      const [, author = '', since] = alike[0] ?? [];
      const subscriptions = alike.map(([id]) => id);
      const ids = byAuthor[author]?.flatMap(({ seq, id }) => (seq > Number(since) ? id : []));
      for (const postIds of slices([...new Set(ids)], POSTS_PER_UPDATE))
        updates.push({ subscriptions, postIds });
    }
  }
  return updates;
}

/** Turns a stretch of the log into jobs, and moves the hub's place with them. Gives the place. */
export const followLog = ({ pool, site, settings }: HubContext): Promise<number | undefined> =>
  // Its place is in the row at which all changes to the hub's tables take turns.
  consumeOnce(pool, site.tables, 'hub', async (sql, entries) => {
    if (isOpenToAll(settings)) await enqueue(sql, await updatesOf(sql, entries));
  });

/** Gives new subscriptions the posts that the hub passed while they were being verified. */
export async function catchUp(sql: Sql, subscriptions: string[], since: number, place: number) {
  const take = async (entries: LogEntry[], end: number): Promise<number> => {
    await enqueue(sql, await updatesOf(sql, entries, subscriptions));
    return end;
  };
  for (let seq = since; seq < place;)
    seq = await consume(sql, { name: 'hub', place: seq, take }, place);
}
