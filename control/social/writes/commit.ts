// Locks are taken in one order: lists, and then the log. Every writer needs the log's lock, so it
// is taken as late as the writes allow. It is also the only lock on posts: under it, ids are drawn
// in commit order, and no other process can take an external id or a key.
import { addTexts } from '../../store/ids/table.js';
import type { Texts } from '../../store/ids/text.js';
import { InnerKind } from '../../store/lists/list.js';
import { lockLists, saveLists } from '../../store/lists/store.js';
import { attempt, valueOf, type Outcome } from '../../store/log/commit.js';
import { isEdgeFact } from '../../store/log/facts.js';
import {
  appendToLog,
  appendWithEvents,
  lockLog,
  readLogMarks,
  type Change,
  type ListChange,
  type LogEntry,
  type LogMarks,
} from '../../store/log/log.js';
import type { Sql, SqlPool } from '../../store/sql/pool.js';
import { Ledger, type Wants } from '../posts/ledger.js';
import { tracesChanged } from '../posts/rows.js';
import { saveLedger } from '../posts/store.js';
import { hearHangUps } from './asker.js';
import { usedTexts } from './used-texts.js';
import { wantsLedger, type Transaction, type Write } from './write.js';

interface Commit<T> {
  outcomes: Outcome<T>[];
  /** The outcomes hold in the cache once it is settled through this log number. */
  seq: number;
  /** Absent when nothing changed. */
  entry?: LogEntry;
  /** The log's, when nothing changed. */
  history?: string;
}

interface Options {
  /** Without it, no author changes between pushed and pulled. */
  pullAbove?: number;
  /** An import's rows are no facts. */
  imported?: boolean;
  /** Those that the writes may name, and that are not stored. */
  texts?: Texts;
}

function changeOf(
  { drafts, ledger }: Transaction,
  reposters: ListChange[],
  imported: boolean,
): Change {
  const outboxes = Array.from(ledger.sources.changed, ({ id, version }): ListChange => [
    InnerKind.outbox,
    String(id),
    version,
  ]);
  const lists = drafts.changed.map(({ change }) => change).concat(reposters, outboxes);
  const posts = ledger.added
    .map(({ post }) => post)
    .concat(
      ledger.removed,
      ledger.revisions.flatMap(({ before, after }) => [before, after]),
    );
  const change: Change = { lists, ...tracesChanged(posts) };
  if (imported) {
    // No reaction hides or shows another notification.
    const edges = drafts.facts.filter(isEdgeFact).filter(([, , , reaction]) => !reaction);
    if (edges.length > 0) change.imported = edges;
    if (ledger.events.length > 0) change.ofJob = true;
  } else if (drafts.facts.length > 0) {
    change.facts = drafts.facts;
  }
  const revised = ledger.revisions.map(({ after }) => String(after.id));
  if (revised.length > 0) change.hiddenPosts = revised;
  return change;
}

/** Takes the log's lock, and loads what the writes want. Gives the log's head. */
async function openLedger(
  sql: Sql,
  ledger: Ledger,
  writes: readonly (Write<unknown> & Wants)[],
): Promise<LogMarks> {
  const load = async () => {
    for (const write of writes) if (write.prepare) await write.prepare(sql);
    await Promise.all([
      ledger.load(sql, writes),
      ...writes.flatMap((one) => one.read?.(sql) ?? []),
    ]);
  };
  // Statements run in the order in which they are asked for, so every read follows the lock.
  const [head] = await Promise.all([lockLog(sql), load()]);
  ledger.lastId = head.lastId;
  return head;
}

/** Applies the writes in order, then their sequels, and ends with the log's entry. */
export async function applyWrites<T>(
  sql: Sql,
  writes: readonly Write<T>[],
  { pullAbove, imported = false, texts }: Options,
): Promise<Commit<T>> {
  const drafts = await lockLists(sql, {
    probes: writes.flatMap((write) => write.probes ?? []),
    locks: writes.flatMap((write) => write.locks ?? []),
    peeks: writes.flatMap((write) => write.peeks ?? []),
  });
  for (const write of writes) if (write.prepare && !wantsLedger(write)) await write.prepare(sql);
  const ledger = new Ledger(0n, pullAbove);
  const wanting = writes.filter(wantsLedger);
  let head = wanting.length > 0 ? await openLedger(sql, ledger, wanting) : undefined;
  await hearHangUps();

  const deferred = new Map<(items: never[]) => Write<unknown>, unknown[]>();
  const defer: Transaction['defer'] = (sequel, item) => {
    if (head) throw new Error('Nothing can be deferred once the ledger is open');
    if (!deferred.get(sequel)?.push(item)) deferred.set(sequel, [item]);
  };
  const transaction = { drafts, ledger, defer };
  const outcomes = writes.map((write) => attempt(() => write.apply(transaction)));
  await saveLists(sql, drafts.all, imported || !head);

  const sequels = Array.from(deferred, ([sequel, items]) => sequel(items as never[]));
  if (sequels.length > 0) head = await openLedger(sql, ledger, sequels.filter(wantsLedger));
  for (const sequel of sequels) sequel.apply(transaction);
  const reposters = await saveLedger(sql, ledger);
  for (const write of [...writes, ...sequels])
    if (write.finish) await write.finish(sql, transaction);

  const { events, lastId } = ledger;
  const change = changeOf(transaction, reposters, imported);
  let entry: LogEntry | undefined;
  if (events.length + change.lists.length > 0 || change.hiddenPosts) {
    entry = await (head && events.length > 0
      ? appendWithEvents(sql, { ...head, lastId }, { ...change, events })
      : appendToLog(sql, change, head));
  }
  if (texts?.size) {
    const accepted = writes.filter((_, at) => 'value' in (outcomes[at] as Outcome<T>));
    await addTexts(sql, usedTexts(texts, accepted, transaction));
  }
  if (entry) return { outcomes, seq: entry.seq, entry };
  const { seq, history } = head ?? (await readLogMarks(sql));
  return { outcomes, seq, history };
}

/** A piece of an import, in a transaction of its own. Throws its refusal. */
export async function commitImported<T>(pool: SqlPool, write: Write<T>, pullAbove?: number) {
  const { outcomes, ...commit } = await pool.transaction((sql) =>
    applyWrites(sql, [write], { pullAbove, imported: true }),
  );
  return { ...commit, value: valueOf(outcomes[0] as Outcome<T>) };
}
