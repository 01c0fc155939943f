import { Batcher, type BatcherLimits } from '../../base/concurrency/batcher.js';
import { ApiError, messageOf, unavailable } from '../../base/errors.js';
import type { Commit, Outcome } from './commit.js';
import type { Settler } from './settler.js';

/** The writes that arrive during one transaction share the next. */
export class GroupCommit<W extends { apply(context: never): unknown }> {
  private readonly groups: Batcher<W, { outcome: Outcome<unknown>; seq: number }>;

  constructor(
    private readonly settler: Settler,
    commit: (writes: W[]) => Promise<Commit<unknown>>,
    limits: BatcherLimits<W>,
  ) {
    this.groups = new Batcher(
      async (writes) => {
        const reached: { commit?: Commit<unknown> } = {};
        try {
          const { outcomes, seq } = await settler.observe(
            async () => (reached.commit = await commit(writes)),
          );
          return outcomes.map((outcome) => ({ outcome, seq }));
        } catch (error) {
          // What is stored must not be run again.
          throw reached.commit && !(error instanceof ApiError)
            ? unavailable(messageOf(error), error)
            : error;
        }
      },
      { ...limits, atomic: true },
    );
  }

  /** Resolves once the write is durable and every later read at this site will see it. */
  async submit<One extends W>(write: One): Promise<ReturnType<One['apply']>> {
    const { outcome, seq } = await this.groups.add(write);
    if ('refusal' in outcome) throw outcome.refusal;
    await this.settler.settleThrough(seq);
    return outcome.value as ReturnType<One['apply']>;
  }
}
