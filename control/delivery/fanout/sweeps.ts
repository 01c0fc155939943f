// A delete takes only the first few thousand reposts with it. The log tells of it, and the others
// and its reactions are swept up from there, at the site that holds the primary.
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../base/errors.js';
import type { Publisher } from '../../social/posts/publisher.js';
import type { Trust } from '../../store/cache/trust.js';
import { consume } from '../../store/log/consumers.js';
import { readLogStart, SCANNED_AT_ONCE, type LogEntry } from '../../store/log/log.js';
import type { Database } from '../../store/sql/database.js';
import { release, toSweep, type Sweep } from './tasks.js';

const POSTS_AT_ONCE = 500;
const RETRY_MS = 1000;

/** Works beside fan-out's turns, since a sweep's deletes wait behind other people's posts. */
export class Sweeper {
  running: Promise<void> | undefined;
  error: string | undefined;

  constructor(
    private readonly database: Database,
    private readonly trust: Trust,
    private readonly publisher: Pick<Publisher, 'sweepAfter'>,
  ) {}

  /** Takes the sweeps in turn, until the list is empty. */
  start(sweeps: Sweep[]): void {
    if (this.running || sweeps.length === 0) return;
    this.running = this.run(sweeps)
      .catch(async (error: unknown) => {
        this.error = messageOf(error);
        await sleep(RETRY_MS);
      })
      .finally(() => (this.running = this.error = undefined));
  }

  private async run(sweeps: Sweep[]): Promise<void> {
    for (let sweep; (sweep = sweeps[0]); sweeps.shift()) {
      if (await this.publisher.sweepAfter(sweep.deleted)) sweeps.push(sweep);
      else release(sweep);
    }
  }

  /**
   * A site that leaps to the log's head owes its cache nothing, but may have passed deletes whose
   * reposts were not all swept up. This goes through one stretch of them.
   */
  async sweepOwed(): Promise<void> {
    const { trust, publisher } = this;
    const { fanout: sql, site } = this.database;
    if ((await trust.current()).queue.unsweptSeq === undefined) return;
    const { queue, era } = await trust.refresh();
    const { unsweptSeq: place, deliveredSeq: through } = queue;
    if (place === undefined) return;

    const take = async (entries: LogEntry[], end: number): Promise<void> => {
      const deleted = toSweep(entries);
      while (deleted.length > 0) {
        const posts = deleted.slice(0, POSTS_AT_ONCE);
        if (!(await publisher.sweepAfter(posts))) deleted.splice(0, POSTS_AT_ONCE);
      }
      await sql.run(
        `UPDATE ${site.tables.state} SET unswept_seq = ? WHERE id = 1 AND era = ? AND unswept_seq = ?`,
        [end < through ? end : null, era, place],
      );
    };
    const from = Math.max(place, (await readLogStart(sql)) ?? through);
    await consume(sql, { name: 'sweeps', place, take }, Math.min(through, from + SCANNED_AT_ONCE));
  }
}
