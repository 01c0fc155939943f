import { setTimeout as sleep } from 'node:timers/promises';
import { uniqBy } from 'es-toolkit/array/uniqBy';
import { slices } from '../../base/concurrency/batcher.js';
import { ApiError } from '../../base/errors.js';
import type { Job, JobControl, Jobs } from '../../base/jobs/jobs.js';
import type { ListCache } from '../../store/lists/list-cache.js';
import {
  InnerKind,
  isPagedKind,
  listName,
  MAX_ID,
  PAGED_KIND_SQL,
  type ListRef,
} from '../../store/lists/list.js';
import type { Sql } from '../../store/sql/pool.js';
import { isChannelSource } from '../../social/channels/names.js';
import type { CuratedLists } from '../../social/curated/lists.js';
import { membersOf } from '../../social/curated/writes.js';
import { MOST_MERGED, type Merges } from '../../social/timelines/merges.js';
import type { Timelines } from '../../social/timelines/timelines.js';
import { Viewer } from '../../social/visibility/viewer.js';
import type { HotLists } from './hot-lists.js';

interface Pace {
  /** How many positions of each list, from the newest. */
  depth: number;
  valuesPerSecond: number;
}

export const FIRST_PAGE = 5000;
const REWARMED_LISTS = 5000;
/** Rebuilding an inbox costs SQL far more than reading a block. */
const VALUES_PER_HOME = 10;
const OUTBOXES_PER_STEP = 32;
const NEWEST = { sinceId: 0n, maxId: MAX_ID, count: 1, without: 0 };

/** Scans the table of lists, so it is for background work only. */
async function readLongestLists(sql: Sql, count: number): Promise<ListRef[]> {
  const rows = await sql.rows<[string, Buffer]>(
    `SELECT owner, kind FROM lists WHERE total > 0 AND ${PAGED_KIND_SQL} ORDER BY total DESC LIMIT ?`,
    [count],
  );
  return rows.map(([owner, kind]) => ({ owner: BigInt(owner), kind: kind.toString('latin1') }));
}

/** Fills the cache ahead of its readers, one list at a time and at a bounded rate. */
export class Warmer {
  private rewarming = false;
  private rewarmAgain = false;

  constructor(
    private readonly sql: Sql,
    private readonly jobs: Jobs,
    private readonly hot: HotLists,
    private readonly lists: ListCache,
    private readonly timelines: Timelines,
    private readonly curated: CuratedLists,
    private readonly merges: Merges,
  ) {}

  warmNamed(lists: readonly ListRef[], subject: string, pace: Pace): Promise<Job> {
    return this.jobs.start('warm', subject, (control) => this.warm(lists, pace, control));
  }

  /** The hottest lists, and if too few are known to be read, the longest. */
  warmTop(count: number, pace: Pace): Promise<Job> {
    return this.jobs.start('warm', `the ${count} hottest lists`, async (control) => {
      const hottest = this.hot.top(count);
      const longest = hottest.length < count ? await readLongestLists(this.sql, count) : [];
      return this.warm(uniqBy([...hottest, ...longest], listName).slice(0, count), pace, control);
    });
  }

  /** For when a node may have come up empty. */
  rewarm(valuesPerSecond: number): void {
    if (valuesPerSecond === 0 || this.hot.top(1).length === 0) return;
    this.rewarmAgain = true;
    if (this.rewarming) return;
    this.rewarming = true;
    void this.jobs.start('rewarm', 'the hottest lists', async (control) => {
      try {
        for (;;) {
          this.rewarmAgain = false;
          const pace = { depth: FIRST_PAGE, valuesPerSecond };
          const done = await this.warm(this.hot.top(REWARMED_LISTS), pace, control);
          if (!this.rewarmAgain) return done;
        }
      } finally {
        this.rewarming = false;
      }
    });
  }

  private async warm(lists: readonly ListRef[], pace: Pace, { report, signal }: JobControl) {
    const done = { lists: 0, values: 0, skipped: 0 };
    let due = performance.now();
    for (const list of lists) {
      const before = done.values;
      for await (const values of this.steps(list, pace.depth)) {
        done.values += values;
        report({ ...done, of: lists.length });
        // Time lost to a stall is not made up for in a burst.
        due = Math.max(due, performance.now() - 100) + (values * 1000) / pace.valuesPerSecond;
        if (due > performance.now() + 1)
          await sleep(due - performance.now(), undefined, { signal });
        signal.throwIfAborted();
      }
      done[done.values > before ? 'lists' : 'skipped']++;
    }
    return done;
  }

  /** Yields nothing for a timeline that nobody may read: a withheld user's, or a list's that is gone. */
  private async *steps(list: ListRef, depth: number): AsyncGenerator<number> {
    if (isPagedKind(list.kind)) {
      yield* this.lists.warm(list, depth);
      return;
    }
    try {
      if (list.kind === InnerKind.curatedList) yield* this.curatedSteps(list.owner);
      else yield await this.warmTimeline(list);
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 404)) throw error;
    }
  }

  private async warmTimeline({ kind, owner }: ListRef): Promise<number> {
    const home = kind === InnerKind.inbox;
    const source = isChannelSource(owner) ? 'channel' : 'user';
    await this.timelines.page({ type: home ? 'home' : source, owner }, NEWEST, Viewer.service);
    return home ? VALUES_PER_HOME : 1;
  }

  /** Its row, its members, and their outboxes unless they are too many to be merged. */
  private async *curatedSteps(id: bigint): AsyncGenerator<number> {
    await this.curated.find(id, Viewer.service);
    const first = { cursor: -1n, count: MOST_MERGED };
    const { ids, total_count } = await this.lists.idPage(membersOf(id), first);
    yield 2;
    if (total_count > MOST_MERGED) return;
    for (const members of slices(ids, OUTBOXES_PER_STEP)) {
      await this.merges.boxes(members);
      yield members.length;
    }
  }
}
