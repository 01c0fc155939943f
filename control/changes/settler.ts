import type { View } from '../cache/view.js';
import type { Trust } from '../cache/trust.js';
import { Batcher } from '../concurrency/batcher.js';
import type { Sql } from '../sql/pool.js';
import { readLog, type LogEntry } from './log.js';

/** Brings the view's nodes up to the changes. Safe to repeat. */
export type Settle = (view: View, entries: LogEntry[]) => Promise<void>;

/** Follows the change log into this site's cache. Any process may settle any entry, twice. */
export class Settler {
  private settled = 0;
  private saved = 0;
  private readonly waiters = new Set<() => void>();
  private readonly ownEntries = new Map<number, LogEntry>();
  private readonly rounds: Batcher<number, undefined>;

  constructor(
    private readonly sql: Sql,
    private readonly trust: Trust,
    private readonly settle: Settle,
  ) {
    this.rounds = new Batcher<number, undefined>(
      async (targets) => {
        const target = targets.reduce((a, b) => Math.max(a, b));
        while (this.settled < target) if (!(await this.advance(target))) break;
        return [];
      },
      { name: 'writes', backlog: 100_000 },
    );
  }

  get position(): number {
    return this.settled;
  }

  /**
   * Runs a commit, and keeps its entry, to spare reading it back. A log number that is drawn a
   * second time shows that the database has lost its latest commits.
   */
  async observe<T extends { entry?: LogEntry }>(commit: () => Promise<T>): Promise<T> {
    const before = this.settled;
    const result = await commit();
    const { entry } = result;
    if (entry && entry.seq <= before) await this.rewind(entry.seq - 1);
    if (entry && entry.seq > this.settled) this.ownEntries.set(entry.seq, entry);
    return result;
  }

  async settleThrough(seq: number): Promise<void> {
    if (this.settled < seq) await this.rounds.add(seq);
  }

  async settleAll(): Promise<void> {
    await this.settleThrough((await this.trust.refresh()).logHead);
  }

  /** Resolves once more than `seq` is settled, or after the time. */
  async passes(seq: number, timeoutMs: number): Promise<void> {
    if (this.settled > seq) return;
    await new Promise<void>((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        this.waiters.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, timeoutMs);
      this.waiters.add(wake);
    });
  }

  /** Settles what a killed process left, and saves the site's place in the log. */
  async catchUp(): Promise<void> {
    const before = this.settled;
    const view = await this.trust.refresh();
    if (view.logHead < Math.max(before, view.settledSeq)) return this.rewind(view.logHead);
    this.moveTo(view.settledSeq);
    await this.settleThrough(view.logHead);

    const position = this.settled;
    if (position <= Math.max(this.saved, view.settledSeq)) return;
    await this.sql.run(
      'UPDATE site_state SET settled_seq = GREATEST(settled_seq, ?) ' +
        'WHERE id = 1 AND ? <= (SELECT seq FROM log_head WHERE id = 1)',
      [position, position],
    );
    this.saved = position;
  }

  private async rewind(seq: number): Promise<void> {
    await this.sql.run(
      'UPDATE site_state SET settled_seq = LEAST(settled_seq, ?), worker = NULL WHERE id = 1',
      [seq],
    );
    await this.trust.forgetLostCommits();
    this.ownEntries.clear();
    this.settled = this.saved = Math.min(this.settled, seq);
  }

  private async advance(target: number): Promise<boolean> {
    const entries = await this.nextEntries(target);
    const last = entries.at(-1);
    // The log is pruned only where another process has settled it.
    if (!last) return false;
    await this.trust.writeThrough((view) => this.settle(view, entries));
    this.moveTo(last.seq);
    return true;
  }

  private async nextEntries(through: number): Promise<LogEntry[]> {
    const entries: LogEntry[] = [];
    for (let entry; (entry = this.ownEntries.get(this.settled + entries.length + 1));) {
      entries.push(entry);
    }
    return entries.length > 0
      ? entries
      : (await readLog(this.sql, this.settled, { through })).entries;
  }

  private moveTo(seq: number): void {
    if (seq > this.settled) for (const wake of this.waiters) wake();
    this.settled = Math.max(this.settled, seq);
    for (const own of this.ownEntries.keys()) if (own <= seq) this.ownEntries.delete(own);
  }
}
