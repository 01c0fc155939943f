import { Batcher } from '../../base/concurrency/batcher.js';
import { ApiError, messageOf, unavailable } from '../../base/errors.js';
import type { NewTexts } from '../../store/ids/new-texts.js';
import { valueOf, type Outcome } from '../../store/log/commit.js';
import type { Settler } from '../../store/log/settler.js';
import type { SqlPool } from '../../store/sql/pool.js';
import { whileAwaited, type Asker } from './asker.js';
import { applyWrites } from './commit.js';
import { wantsLedger, type Write } from './write.js';

interface Committed {
  outcome: Outcome<unknown>;
  seq: number;
  history?: string;
}

const LIST_LIMITS = { name: 'writes', size: 8000, backlog: 200_000 };
const POST_LIMITS = { name: 'posts', size: 2000, backlog: 30_000 };

const weigh = ({ probes = [], weight = 4 + probes.length }: Write<unknown>): number => weight;

/**
 * The writes that arrive during one transaction share the next. Those that need the same locks
 * share a lane, so that a post never waits for a list, nor a follow for the ledger.
 */
export class Writer {
  private readonly lists = this.lane(LIST_LIMITS);
  private readonly posts = this.lane(POST_LIMITS);
  private readonly listsThenPosts = this.lane(LIST_LIMITS);
  private readonly both = this.lane(LIST_LIMITS);

  constructor(
    private readonly pool: SqlPool,
    private readonly settler: Settler,
    private readonly newTexts: NewTexts,
    private readonly pullAbove: number,
  ) {}

  /** Resolves once the write is durable and every later read at this site will see it. */
  async submit<T>(asked: Write<T>, asker?: Asker): Promise<T> {
    const write = asker ? whileAwaited(asked, asker) : asked;
    const { outcome, seq, history } = await this.laneOf(write).add(write);
    const value = valueOf(outcome) as T;
    // A swap of tables draws a new history, and no log number.
    if (history !== undefined && history !== this.settler.history) await this.settler.settleAll();
    await this.settler.settleThrough(seq);
    return value;
  }

  private laneOf(write: Write<unknown>) {
    if (!wantsLedger(write)) return write.defers ? this.listsThenPosts : this.lists;
    return (write.probes ?? write.locks ?? write.peeks) ? this.both : this.posts;
  }

  private lane(limits: typeof LIST_LIMITS): Batcher<Write<unknown>, Committed> {
    return new Batcher((writes) => this.commit(writes), { ...limits, weigh, atomic: true });
  }

  private async commit(writes: Write<unknown>[]): Promise<Committed[]> {
    const { pool, pullAbove } = this;
    const options = { pullAbove, texts: this.newTexts.now() };
    const reached = { commit: false };
    try {
      const { outcomes, seq, history } = await this.settler.observe(async () => {
        const commit = await pool.transaction((sql) => applyWrites(sql, writes, options));
        reached.commit = true;
        return commit;
      });
      return outcomes.map((outcome) => ({ outcome, seq, history }));
    } catch (error) {
      // What is stored must not be run again.
      throw reached.commit && !(error instanceof ApiError)
        ? unavailable(messageOf(error), error)
        : error;
    }
  }
}
