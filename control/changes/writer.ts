import { Batcher } from '../concurrency/batcher.js';
import type { SqlPool } from '../sql/pool.js';
import { commitWrites, type Outcome, type Write } from './commit.js';
import type { Settler } from './settler.js';

/** Group commit: the writes that arrive during one transaction share the next. */
export class Writer {
  private readonly groups: Batcher<Write<unknown>, { outcome: Outcome<unknown>; seq: number }>;

  constructor(
    pool: SqlPool,
    private readonly settler: Settler,
  ) {
    this.groups = new Batcher(
      async (writes) => {
        const { outcomes, seq } = await settler.observe(() => commitWrites(pool, writes));
        return outcomes.map((outcome) => ({ outcome, seq }));
      },
      {
        name: 'writes',
        size: 8000,
        backlog: 200_000,
        weigh: (write) => 4 + write.probes.length,
      },
    );
  }

  /** Resolves once the write is durable and every later read at this site will see it. */
  async submit<T>(write: Write<T>): Promise<T> {
    const { outcome, seq } = await this.groups.add(write);
    if ('refusal' in outcome) throw outcome.refusal;
    await this.settler.settleThrough(seq);
    return outcome.value as T;
  }
}
