import { runLater } from '../sql/connection/pipeline.js';
import type { Sql } from '../sql/pool.js';
import { isEdgeFact, POST_FACTS, type AnyFact, type Fact } from './facts.js';

export type ListChange = [kind: string, owner: string, version: number, ...blocks: number[]];

export interface PostEvent {
  /**
   * `backdate`: a post was made under an id of the past. Neither it nor an `edit` is ever pushed.
   * `pull`: the author is pulled from this id on. `rebuild`: the author's past has changed.
   */
  type: 'post' | 'backdate' | 'edit' | 'delete' | 'pull' | 'rebuild';
  /** A user; or in the last two, and in what `byWay` gives, any source. */
  author: string;
  id: string;
  external?: string;
  origin?: string;
  flags: number;
  link?: string;
  /** The channels that it is in, as sources, each with its own `push`. */
  channels?: [source: string, push: boolean][];
  /** It is not in its author's timeline. */
  channelsOnly?: true;
  /** Whether the followers' inboxes need it. */
  push: boolean;
  /** For notifications: whom the post mentions, whose post it answers, and which it repeats. */
  mentions?: string[];
  /** Whom an edit mentions no longer. Its `mentions` are only the new ones. */
  unmentioned?: string[];
  replyToUser?: string;
  original?: string;
  /** The external id that a deleted post had. */
  freed?: string;
}

/** An event for each source whose timeline the event changes. Through a channel, its author is the origin. */
export function byWay(event: PostEvent): PostEvent[] {
  const { channels = [], channelsOnly, author: origin } = event;
  const ways = channels.map(([author, push]) => ({ ...event, author, origin, push }));
  return channelsOnly ? ways : [event, ...ways];
}

/** A group of notifications. */
export type GroupName = [owner: string, type: string, subject: string];

/** What one transaction did. Stored as JSON, with ids as strings. */
export interface Change {
  lists: ListChange[];
  /** In the order they happened. A whole import or account job is one. */
  facts?: AnyFact[];
  /** What an import did that may hide or show notifications. It makes no new ones. */
  imported?: Fact[];
  /** The accounts whose state or protection changed. */
  standings?: string[];
  /** The groups of notifications that have new activity. */
  notified?: GroupName[];
  /** The users whose profiles changed. */
  profiles?: string[];
  /** The users whose notifications have changed in any way. */
  renoticed?: string[];
  /** The posts whose counts of replies have changed, and the users whose mentions have. */
  replied?: string[];
  mentioned?: string[];
  /** The users who have a repost more or less. */
  reposted?: string[];
  /** Posts that may be cached no longer. */
  hiddenPosts?: string[];
  /** An account that is suspended or erased as of this entry. */
  withheld?: string;
  events?: PostEvent[];
  /** Its events are an import's or an account job's, and so no facts. */
  ofJob?: true;
  /** With events: the highest id drawn so far, and how many events there have ever been. */
  lastId?: string;
  eventTotal?: number;
}

export interface LogMarks {
  seq: number;
  lastId: bigint;
  events: number;
  history: string;
}

export interface LogEntry {
  seq: number;
  change: Change;
  createdMs: number;
}

/** The entries that a consumer reads, as SQL. */
export const ENTRIES = {
  all: 'TRUE',
  events: 'has_events = 1',
  deletes: `has_events = 1 AND body LIKE '%"delete"%'`,
  notable: 'notable = 1',
  changes: 'has_changes = 1',
} as const;

/** The events that the change feed tells of. */
export const factEvents = ({ events = [], ofJob }: Change): PostEvent[] =>
  ofJob ? [] : events.filter(({ type }) => (POST_FACTS as readonly string[]).includes(type));

const hasChanges = (change: Change): boolean =>
  Boolean(change.facts?.length) || factEvents(change).length > 0;

/** Whether it bears on anybody's notifications. */
const isNotable = ({ facts = [], imported, standings, events = [] }: Change): boolean =>
  facts.some(isEdgeFact) ||
  (imported ?? standings) !== undefined ||
  events.some((event) => (event.mentions ?? event.unmentioned ?? event.original) !== undefined);

/** For one statement that looks for rare entries. */
export const SCANNED_AT_ONCE = 20_000;
const READ_BYTES = 4_000_000;
const READ_ENTRIES = 500;
/** The least for which an entry is kept. The change feed may ask for more. */
export const KEPT_MS = 3_600_000;

export async function readLogMarks(sql: Sql, lock = ''): Promise<LogMarks> {
  const [[seq, lastId = '0', events, history = ''] = []] = await sql.rows<string[]>(
    `SELECT seq, last_id, event_total, history FROM log_head WHERE id = 1 ${lock}`,
  );
  return { seq: Number(seq), lastId: BigInt(lastId), events: Number(events), history };
}

export const lockLog = (sql: Sql): Promise<LogMarks> => readLogMarks(sql, 'FOR UPDATE');

async function insertEntry(
  sql: Sql,
  seq: number,
  change: Change,
  body = JSON.stringify(change),
): Promise<LogEntry> {
  const createdMs = Date.now();
  await runLater(
    sql,
    'INSERT INTO change_log (seq, created_ms, has_events, notable, has_changes, body) VALUES (?)',
    [[seq, createdMs, change.events !== undefined, isNotable(change), hasChanges(change), body]],
  );
  return { seq, change, createdMs };
}

/**
 * The lock on the head lasts until the commit, so log numbers are dense and in commit order. `head`,
 * if `lockLog` has given it, spares a round trip.
 */
export async function appendToLog(sql: Sql, change: Change, head?: LogMarks): Promise<LogEntry> {
  if (head) {
    await runLater(sql, `UPDATE log_head SET seq = ${head.seq + 1} WHERE id = 1`);
    return insertEntry(sql, head.seq + 1, change);
  }
  // Before the lock, which every writer waits for.
  const body = JSON.stringify(change);
  const drawn = await sql.run('UPDATE log_head SET seq = LAST_INSERT_ID(seq + 1) WHERE id = 1');
  return insertEntry(sql, drawn.insertId, change, body);
}

/** `head` is what `lockLog` gave, with the highest id drawn since. */
export async function appendWithEvents(
  sql: Sql,
  head: LogMarks,
  change: Change & { events: PostEvent[] },
): Promise<LogEntry> {
  const { lastId } = head;
  const [seq, eventTotal] = [head.seq + 1, head.events + change.events.length];
  await runLater(
    sql,
    `UPDATE log_head SET seq = ${seq}, last_id = ${lastId}, event_total = ${eventTotal} WHERE id = 1`,
  );
  return insertEntry(sql, seq, { ...change, lastId: String(lastId), eventTotal });
}

/** A bounded stretch of the entries after `seq`, and the log number at its end. */
export async function readLog(
  sql: Sql,
  seq: number,
  through: number,
  which: keyof typeof ENTRIES,
  { mostBytes = READ_BYTES, mostEntries = READ_ENTRIES } = {},
): Promise<{ entries: LogEntry[]; end: number }> {
  const from =
    `FROM change_log FORCE INDEX (${which === 'changes' ? 'with_changes' : 'PRIMARY'}) ` +
    `WHERE seq > ? AND seq <= ? AND ${ENTRIES[which]} ORDER BY seq`;
  const sizes = await sql.rows<[string, unknown]>(`SELECT seq, LENGTH(body) ${from} LIMIT ?`, [
    seq,
    through,
    mostEntries,
  ]);
  if (sizes.length === 0) return { entries: [], end: through };
  let bytes = 0;
  const last =
    sizes.find(([, size]) => (bytes += Number(size)) > mostBytes) ?? sizes[mostEntries - 1];
  const end = last ? Number(last[0]) : through;
  const rows = await sql.rows<[string, Buffer, string]>(`SELECT seq, body, created_ms ${from}`, [
    seq,
    end,
  ]);
  const entries = rows.map(([number, body, createdMs]) => ({
    createdMs: Number(createdMs),
    seq: Number(number),
    change: JSON.parse(body.toString()) as Change,
  }));
  return { entries, end };
}

/** The number just before the log's oldest entry, if it has any. */
export async function readLogStart(sql: Sql): Promise<number | undefined> {
  const [[oldest] = []] = await sql.rows<[string | null]>('SELECT MIN(seq) FROM change_log');
  return oldest == null ? undefined : Number(oldest) - 1;
}

/** Whether entries after `seq`, which is below the head, are pruned. Ask after reading them. */
export async function isPrunedPast(sql: Sql, seq: number): Promise<boolean> {
  return ((await readLogStart(sql)) ?? Infinity) > seq;
}
