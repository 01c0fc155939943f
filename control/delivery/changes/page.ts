// One page of the change feed, from one snapshot of the log.
import { readChannels } from '../../social/channels/store.js';
import { readFeedStart, readLastWithChanges, type Stamp } from '../../store/log/feed-start.js';
import { readLog, readLogMarks, type LogEntry } from '../../store/log/log.js';
import type { Sql } from '../../store/sql/pool.js';
import { isIn, positionIn, positionText, type Position } from './position.js';
import { changeOf, toldIn, type FeedChange } from './types.js';

export interface Page {
  changes: FeedChange[];
  next: Position;
}

/** `aged`: changes after it are no longer kept. `foreign`: this log has no such place. */
export type Refusal = 'aged' | 'foreign';

interface Query {
  after: Position;
  count: number;
  /** Older changes are not given, even if pruning has yet to take them. */
  oldestMs: number;
}

/** The position of the newest change. */
export async function readHead(sql: Sql): Promise<Position> {
  const start = await readFeedStart(sql);
  const last = await readLastWithChanges(sql, Number.MAX_SAFE_INTEGER);
  return positionIn(last && last.seq > start.seq ? last : start);
}

async function judge(sql: Sql, after: Position): Promise<Refusal | undefined> {
  const start = await readFeedStart(sql);
  if (after.seq < start.seq || (isIn(after, start) && after.left > 0)) return 'aged';
  const entry: Stamp | undefined =
    after.seq === start.seq ? start : await readLastWithChanges(sql, after.seq);
  return entry && isIn(after, entry) ? undefined : 'foreign';
}

/** The entries with changes after `seq`, read `mostEntries` at a time. */
async function* entriesAfter(sql: Sql, seq: number, mostEntries: number): AsyncGenerator<LogEntry> {
  const { seq: head } = await readLogMarks(sql);
  for (let place = seq; place < head;) {
    const { entries, end } = await readLog(sql, place, head, 'changes', { mostEntries });
    yield* entries;
    place = end;
  }
}

async function nameChannels(sql: Sql, changes: FeedChange[]): Promise<void> {
  const ids = changes.flatMap(({ channel }) => (channel === undefined ? [] : BigInt(channel)));
  const channels = await readChannels(sql, ids);
  for (const change of changes) change.channel &&= channels.get(BigInt(change.channel))?.name;
}

export async function readPage(sql: Sql, query: Query): Promise<Page | Refusal> {
  const { after, count, oldestMs } = query;
  const refusal = await judge(sql, after);
  if (refusal) return refusal;

  const changes: FeedChange[] = [];
  let next = after;
  for await (const entry of entriesAfter(sql, after.seq - (after.left > 0 ? 1 : 0), count)) {
    if (changes.length === 0 && entry.createdMs < oldestMs) return 'aged';
    const told = toldIn(entry.change);
    const first = entry.seq === after.seq ? told.length - after.left : 0;
    if (first < 0) return 'foreign';
    for (const [at, fact] of told.slice(first, first + count - changes.length).entries()) {
      next = positionIn(entry, told.length - 1 - first - at);
      changes.push(changeOf(fact, positionText(next)));
    }
    if (changes.length === count) break;
  }
  await nameChannels(sql, changes);
  return { changes, next };
}
