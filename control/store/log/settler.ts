import type { View } from '../cache/view.js';
import type { Cache } from '../cache/cache.js';
import type { Leaps } from '../cache/leaps.js';
import type { Trust } from '../cache/trust.js';
import { Batcher, sharedRead } from '../../base/concurrency/batcher.js';
import { unavailable } from '../../base/errors.js';
import type { Database } from '../sql/database.js';
import { consume } from './consumers.js';
import type { LogEntry } from './log.js';

/** What stands between a commit and its entry, at a site that reads a replica. */
export interface Replication {
  /** Runs a commit on the primary, unless this site could not show it. */
  guard<T>(commit: () => Promise<T>): Promise<T>;
  /** Resolves once the replica has the entry. It waits until the signal, or else only a while. */
  arrival(seq: number, patience?: AbortSignal): Promise<void>;
  /** Likewise, for all that the primary has now. Gives that log number. */
  arrivalOfAll(patience?: AbortSignal): Promise<number>;
}

/** For so long after another process's commit, this one saves its place after every round. */
const SHARING_MS = 1000;

/** Follows the change log into this site's cache. Any process may settle any entry, twice. */
export class Settler {
  /** That of the latest view. */
  history: string | undefined;
  private settled = 0;
  private saved = 0;
  private era = -1;
  private lastOwnSeq = Infinity;
  private othersWroteAt = -Infinity;
  /** Until this resolves, a reader may still use the cache that the era's leap has dropped. */
  private landing: Promise<void> | undefined;
  private readonly listeners = new Set<(entries: readonly LogEntry[]) => void>();
  private readonly ownEntries = new Map<number, LogEntry>();
  private readonly rounds: Batcher<number, undefined>;

  constructor(
    private readonly database: Database,
    private readonly trust: Trust,
    private readonly leaps: Leaps,
    private readonly cache: Cache,
    private readonly replication?: Replication,
  ) {
    this.rounds = new Batcher<number, undefined>(
      async (targets) => {
        const target = targets.reduce((a, b) => Math.max(a, b));
        while (this.settled < target) if (!(await this.advance(target))) break;
        // That spares the others these entries. If it fails, `catchUp` tries again, and reports.
        if (performance.now() - this.othersWroteAt < SHARING_MS) this.save().catch(() => undefined);
        return [];
      },
      { name: 'writes', backlog: 100_000 },
    );
    trust.onView((view) => {
      this.history = view.history;
      if (view.era > this.era) this.enterEra(view);
    });
  }

  get position(): number {
    return this.settled;
  }

  /** Whether `position` counts in this era's log numbers. */
  isIn(era: number): boolean {
    return this.era === era;
  }

  /**
   * Runs a commit, and keeps its entry, to spare reading it back. If it found the log shorter than
   * what was settled before, the database has lost its latest commits.
   */
  async observe<T extends { seq?: number; entry?: LogEntry }>(
    commit: () => Promise<T>,
  ): Promise<T> {
    // An entry is of no use here before the replica has it.
    if (this.replication) return this.replication.guard(commit);
    const { settled: before, era } = this;
    const result = await commit();
    if (era !== this.era) return result;
    const { entry, seq = before } = result;
    const headFound = entry ? entry.seq - 1 : seq;
    if (headFound > this.lastOwnSeq) this.othersWroteAt = performance.now();
    this.lastOwnSeq = entry?.seq ?? seq;
    if (headFound < before) await this.leaps.forgetLostCommits(era);
    else if (entry && entry.seq > this.settled) this.ownEntries.set(entry.seq, entry);
    return result;
  }

  /** A job gives its signal, and then waits for a replica however long that takes. */
  async settleThrough(seq: number, patience?: AbortSignal): Promise<void> {
    if (this.replication) await this.replication.arrival(seq, patience);
    await this.settleHere(seq);
  }

  /** For an entry that this site's server is known to have. */
  async settleHere(seq: number): Promise<void> {
    if (this.settled < seq) await this.rounds.add(seq);
    if (this.settled < seq) throw unavailable('The database has lost its latest writes.');
    if (this.landing) await this.landing;
  }

  /** Settles all that any site has committed so far. */
  async settleAll(patience?: AbortSignal): Promise<void> {
    const head = await this.replication?.arrivalOfAll(patience);
    await this.settleHere(head ?? (await this.trust.refresh()).logHead);
  }

  /**
   * Wakes a consumer whenever more is settled: with the entries, unless another process settled
   * them. Gives a function that ends it.
   */
  onAdvance(listener: (entries: readonly LogEntry[]) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Resolves once more than `seq` is settled, or after the time, or on the signal. */
  async passes(seq: number, timeoutMs: number, signal?: AbortSignal): Promise<void> {
    if (this.settled > seq || signal?.aborted) return;
    await new Promise<void>((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        stopListening();
        signal?.removeEventListener('abort', wake);
        resolve();
      };
      const timer = setTimeout(wake, timeoutMs);
      const stopListening = this.onAdvance(wake);
      signal?.addEventListener('abort', wake);
    });
  }

  /** Settles what a killed process or another site wrote, and saves this site's place in the log. */
  async catchUp(): Promise<void> {
    const view = await this.look();
    if (this.settled < view.logHead) await this.rounds.add(view.logHead);
    if (this.settled > view.settledSeq) await this.save();
  }

  private readonly save = sharedRead(async () => {
    const { settled: position, era } = this;
    if (position <= this.saved) return;
    // At REPEATABLE READ this would lock the log's head, and hold up every writer.
    await this.database.siteWrites.run(
      `UPDATE ${this.database.site.tables.state} SET settled_seq = GREATEST(settled_seq, ?) ` +
        'WHERE id = 1 AND era = ? AND ? <= (SELECT seq FROM log_head WHERE id = 1)',
      [position, era, position],
    );
    if (era === this.era) this.saved = position;
  });

  /** A fresh view, once this process has taken in what other processes, or a restore, have done. */
  private async look(): Promise<View> {
    const { settled, era } = this;
    let view = await this.trust.refresh();
    const reached = Math.max(view.era === era ? settled : 0, view.settledSeq);
    if (view.era < era || view.logHead < reached) {
      view = await this.leaps.forgetLostCommits(Math.max(era, view.era));
    }
    if (view.era === this.era) this.moveTo(view.settledSeq);
    return view;
  }

  private enterEra(view: View): void {
    this.era = view.era;
    this.ownEntries.clear();
    this.settled = this.saved = 0;
    this.moveTo(view.settledSeq);
    const landing = this.trust.outlastEarlierViews(view, { ref: false }).then(() => {
      if (this.landing === landing) this.landing = undefined;
    });
    this.landing = landing;
  }

  /** False if the log ends before the target. */
  private async advance(target: number): Promise<boolean> {
    const { settled: from, era } = this;
    const entries = await this.nextEntries(target);
    const last = entries.at(-1);
    if (last) {
      const seen = { era };
      await this.cache.writeThrough(async (view) => {
        // The entries may be of a lost history, which must not reach the new generations.
        if ((seen.era = view.era) !== era) return;
        const unsettled = entries.filter(({ seq }) => seq > view.settledSeq);
        await this.cache.settle(view, unsettled);
      });
      if (seen.era !== era) await this.look();
      else if (this.era === era) this.moveTo(last.seq, entries);
      return true;
    }

    const view = await this.look();
    if (this.era !== era || this.settled > from) return true;
    if (view.logHead <= from) return false;
    // Unless the entry has come only now, it was pruned before any process here had settled it.
    if ((await this.nextEntries(from + 1)).length === 0) await this.leaps.leapGap(era);
    return true;
  }

  /** Those that follow the settled ones without a gap. */
  private async nextEntries(through: number): Promise<LogEntry[]> {
    const from = this.settled;
    const entries: LogEntry[] = [];
    for (let entry; (entry = this.ownEntries.get(from + entries.length + 1));) {
      entries.push(entry);
    }
    if (entries.length > 0) return entries;
    const take = (read: LogEntry[]) => read.filter(({ seq }, index) => seq === from + index + 1);
    return consume(this.database.upkeep, { name: 'settler', place: from, take }, through);
  }

  private moveTo(seq: number, entries: readonly LogEntry[] = []): void {
    if (seq > this.settled) for (const wake of this.listeners) wake(entries);
    this.settled = Math.max(this.settled, seq);
    for (const own of this.ownEntries.keys()) if (own <= seq) this.ownEntries.delete(own);
  }
}
