import type { JobControl } from '../../base/jobs/jobs.js';
import type { SqlPool } from '../../store/sql/pool.js';

const MOST_EXAMPLES = 50;

/** One verification, and what it has found so far. */
export class Run {
  readonly findings = {
    lists: 0,
    values: 0,
    /** Inboxes that could not be judged, since the queue was paused with work in it. */
    skipped: 0,
    wrongCounts: 0,
    wrongValues: 0,
    /** Follows, requests and reposts between two users whom a block parts. */
    acrossBlocks: 0,
    repaired: 0,
    examples: [] as string[],
  };

  constructor(
    readonly pool: SqlPool,
    readonly repairs: boolean,
    readonly control: JobControl,
  ) {}

  /** Counts the faults, and if this run repairs, has them mended. */
  async found(
    sort: 'wrongCounts' | 'wrongValues' | 'acrossBlocks',
    faults: string[],
    mend: () => Promise<unknown>,
  ): Promise<void> {
    const { findings } = this;
    findings[sort] += faults.length;
    findings.examples.push(...faults.slice(0, MOST_EXAMPLES - findings.examples.length));
    if (!this.repairs) return;
    await mend();
    findings.repaired += faults.length;
  }
}

export type Findings = Run['findings'];
