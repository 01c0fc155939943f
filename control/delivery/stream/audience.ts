import { readFormerFollowers } from '../../social/visibility/former-followers.js';
import { byWay, type PostEvent } from '../../store/log/log.js';
import { slices } from '../../base/concurrency/batcher.js';
import { readAuthors } from '../../social/posts/authors.js';
import { TimelineKind } from '../../social/posts/post.js';
import { readPresent } from '../../social/posts/rows.js';
import type { Sql } from '../../store/sql/pool.js';
import { fromOtherHomes, fromOwnHome, partiesOf, type Way } from '../../social/visibility/home.js';
import { IDS_PER_CONCAT, IDS_PER_STATEMENT } from '../../store/sql/limits.js';

const SELECTS_PER_STATEMENT = 50;

const nameOf = (way: Way): string => [way.author, ...partiesOf(way)].join();

/** A later edit may have taken a post out of channels. A deleted one is in none, and keeps those it had. */
async function inPresentChannels(sql: Sql, events: readonly PostEvent[]): Promise<PostEvent[]> {
  const rows = events.flatMap(({ type, id, channels = [] }) =>
    type === 'delete' ? [] : channels.map(([owner]) => ({ owner: BigInt(owner), id: BigInt(id) })),
  );
  const found = await readPresent(sql, TimelineKind.posts, rows);
  const present = new Set(found.map(({ owner, id }) => `${owner} ${id}`));
  return events.map((event) => {
    const { type, id, channels } = event;
    if (type === 'delete' || !channels) return event;
    return { ...event, channels: channels.filter(([owner]) => present.has(`${owner} ${id}`)) };
  });
}

/**
 * For each event, the readers in whose homes it belongs now. Asking SQL means that a stream keeps
 * nothing of its reader's graph. A source costs the fewer of its followers and the readers.
 */
export async function readAudiences(
  sql: Sql,
  logged: readonly PostEvent[],
  readers: Pick<ReadonlySet<string>, 'has' | 'keys' | 'size'>,
): Promise<string[][]> {
  const events = await inPresentChannels(sql, logged);
  const sources = [...new Map(events.flatMap(byWay).map((one) => [nameOf(one), one])).values()];
  const authors = await readAuthors(
    sql,
    sources.map(({ author }) => BigInt(author)),
  );
  let probes: string[] | undefined;
  const narrowings = (followers: number): string[] => {
    if (followers === 0) return [];
    if (followers <= Math.min(readers.size, IDS_PER_CONCAT)) return [''];
    return (probes ??= Array.from(
      slices([...readers.keys()], IDS_PER_STATEMENT),
      (ids) => ` AND f.id IN (${ids.join()})`,
    ));
  };
  const selects = sources.flatMap((source, index) => {
    const select = `SELECT ${index}, GROUP_CONCAT(f.id) `;
    const others = narrowings(authors.get(BigInt(source.author))?.followers ?? 0).map(
      (narrowing) => select + fromOtherHomes(source) + narrowing,
    );
    return readers.has(source.author) ? [...others, select + fromOwnHome(source)] : others;
  });

  const audiences = new Map<string, string[]>();
  for (const slice of slices(selects, SELECTS_PER_STATEMENT)) {
    type Row = [source: number, readers: Buffer | string | null];
    for (const [index, ids] of await sql.rows<Row>(slice.join(' UNION ALL '))) {
      const name = nameOf(sources[index] as Way);
      const found = (ids?.toString().split(',') ?? []).filter((id) => readers.has(id));
      audiences.set(name, audiences.get(name)?.concat(found) ?? found);
    }
  }
  const deleters = events.filter(({ type }) => type === 'delete').map(({ author }) => author);
  const former = await readFormerFollowers(sql, deleters, readers);
  return events.map((event) => {
    const all = byWay(event).map((way) => audiences.get(nameOf(way)) ?? []);
    const owed = event.type === 'delete' && !event.channelsOnly && former.get(event.author);
    if (owed) all.push(owed);
    return all.length === 1 ? (all[0] as string[]) : [...new Set(all.flat())];
  });
}
