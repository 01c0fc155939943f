import { addon, type CacheKey } from '../../base/addon.js';
import type { JobControl } from '../../base/jobs/jobs.js';
import type { Edges } from '../../social/graph/edges.js';
import { postKey } from '../../social/posts/post-source.js';
import { inboxKey, outboxKey } from '../../social/timelines/sources.js';
import type { ListCache } from '../../store/lists/list-cache.js';
import { isPagedKind, type ListRef } from '../../store/lists/list.js';
import type { Settler } from '../../store/log/settler.js';
import type { Database } from '../../store/sql/database.js';
import { SqlPool } from '../../store/sql/pool.js';
import { scanTable } from '../export/scan.js';
import { checkBreaches } from './breaches.js';
import { agrees, describe, recount, repairCount, type Checked } from './counts.js';
import { judgeBlocks, judgePosts, judgeTimelines } from './judges.js';
import { Run, type Findings } from './run.js';
import type { ValueChecker } from './values.js';

const LISTS = {
  table: 'lists',
  key: ['owner', 'kind'],
  columns: ['owner', 'kind'],
  rowsAtOnce: 200,
};
const POSTS = { table: 'posts', key: ['id'], columns: ['id'] };
const HOUR_MS = 3_600_000;

function blockKeys({ list, summary }: Checked): CacheKey[] {
  const blocks = Math.floor(summary.next / addon.blockPositions);
  return [list, ...Array.from({ length: blocks }, (_, block) => ({ ...list, block }))];
}

/** Compares every count and every cached value with SQL, and checks the blocks, under live traffic. */
export class Verifier {
  constructor(
    private readonly database: Database,
    private readonly settler: Settler,
    private readonly lists: ListCache,
    private readonly edges: Edges,
    private readonly values: ValueChecker,
  ) {}

  async verify(repairs: boolean, control: JobControl): Promise<Findings> {
    // Its own connection: counting a huge list takes longer than a reader may.
    const pool = new SqlPool(this.database.site.server, {
      connections: 1,
      isolation: 'REPEATABLE READ',
      timeoutMs: HOUR_MS,
    });
    try {
      const run = new Run(pool, repairs, control);
      await this.checkLists(run);
      for await (const rows of scanTable<[string]>(pool, POSTS)) {
        const keys = rows.map(([id]) => postKey(BigInt(id)));
        await this.values.check(run, keys, judgePosts);
      }
      // After the counts, which a repair's writes rely on.
      await checkBreaches(run, this.edges);
      return run.findings;
    } finally {
      await pool.close();
    }
  }

  private async checkLists(run: Run): Promise<void> {
    let lastOwner: bigint | undefined;
    for await (const rows of scanTable<[string, Buffer]>(run.pool, LISTS)) {
      const lists = rows.map(([owner, kind]) => ({ owner: BigInt(owner), kind: kind.toString() }));
      const sound = await this.checkCounts(run, lists);
      const paged = sound.filter(({ list }) => isPagedKind(list.kind));
      await this.values.check(run, paged.flatMap(blockKeys), judgeBlocks);
      if (run.repairs) {
        // Even if none was wrong: nginx may have kept a block that memcached has since evicted.
        const withBlocks = paged.filter(({ summary }) => summary.next >= addon.blockPositions);
        await this.lists.renewHeads(withBlocks.map(({ list }) => list));
      }
      const owners = [...new Set(lists.map(({ owner }) => owner))].filter((id) => id !== lastOwner);
      const timelines = [...owners.map(outboxKey), ...owners.map(inboxKey)];
      await this.values.check(run, timelines, judgeTimelines);
      run.findings.lists += lists.length;
      lastOwner = lists.at(-1)?.owner;
    }
  }

  /** Gives the lists whose rows are right, or were put right: the others cannot be loaded. */
  private async checkCounts(run: Run, lists: ListRef[]): Promise<Checked[]> {
    const checked = await run.pool.snapshot((sql) => recount(sql, lists));
    for (const wrong of checked.filter((one) => !agrees(one))) {
      await run.found('wrongCounts', [describe(wrong)], async () => {
        const { seq } = await repairCount(this.database.writes, wrong.list);
        await this.settler.settleThrough(seq, run.control.signal);
      });
    }
    return run.repairs ? checked : checked.filter(agrees);
  }
}
