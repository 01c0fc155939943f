import { addon, type CacheKey, type Summary } from '../../base/addon.js';
import { slices } from '../../base/concurrency/batcher.js';
import { HOUR_MS } from '../../base/concurrency/time.js';
import type { JobControl } from '../../base/jobs/jobs.js';
import { isChannelSource } from '../../social/channels/names.js';
import { listKey } from '../../social/curated/lists.js';
import type { Edges } from '../../social/graph/edges.js';
import { postKey } from '../../social/posts/post-source.js';
import { inboxKey, outboxKey } from '../../social/timelines/sources.js';
import { profileKey } from '../../social/users/profile-cache.js';
import { guardedLists } from '../../social/users/protection.js';
import { blockersKey, hiddenKey } from '../../social/visibility/blockers.js';
import type { ListCache } from '../../store/lists/list-cache.js';
import { isPagedKind, Kind, type ListRef } from '../../store/lists/list.js';
import { GUARDED_KINDS, readSummaries } from '../../store/lists/queries.js';
import type { Settler } from '../../store/log/settler.js';
import type { Database } from '../../store/sql/database.js';
import { SqlPool } from '../../store/sql/pool.js';
import { scanTable } from '../export/scan.js';
import { checkBreaches } from './breaches.js';
import { agrees, describe, readUncounted, recount, repairCount, type Checked } from './counts.js';
import {
  judgeBlockers,
  judgeBlocks,
  judgeCards,
  judgeCuratedLists,
  judgeHidden,
  judgePosts,
  judgeProfiles,
  judgeTexts,
  judgeTimelines,
  type CardRules,
} from './judges.js';
import { numbersIn, textKey, type AppIds } from '../../store/ids/app-ids.js';
import { readTexts } from '../../store/ids/table.js';
import { Run, type Findings } from './run.js';
import type { ValueChecker } from './values.js';

const LISTS = {
  table: 'lists',
  key: ['owner', 'kind'],
  columns: ['owner', 'kind'],
  rowsAtOnce: 200,
};
const POSTS = { table: 'posts', key: ['id'], columns: ['id'] };
const TEXTS = { table: 'text_ids', key: ['id'], columns: ['id'] };
const CHANNELS = { table: 'channels', key: ['id'], columns: ['id'], rowsAtOnce: 100 };
/** Those whom the walk over the lists does not meet. */
const USERS_WITHOUT_LISTS = {
  table: 'users',
  key: ['id'],
  columns: ['id'],
  where: '(SELECT 1 FROM lists l WHERE l.owner = t.id LIMIT 1) IS NULL',
};
/** Likewise. One that is gone is still met, by the row of its members. */
const CURATED_WITHOUT_MEMBERS = {
  table: 'curated_lists',
  key: ['id'],
  columns: ['id'],
  where: `(SELECT 1 FROM lists l WHERE l.owner = t.id AND l.kind = '${Kind['list-members']}') IS NULL`,
};

/** A guarded list that was never written may have no row, but its head has guards. */
const isUnwritten = ({ list, summary }: Pick<Checked, 'list' | 'summary'>): boolean =>
  GUARDED_KINDS.includes(list.kind) && summary.version === 0;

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
    private readonly ids: AppIds,
    private readonly cards: CardRules,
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
      // First, since a home is judged by its channels' counts.
      for await (const rows of scanTable<[string]>(pool, CHANNELS)) {
        await this.checkChannels(run, rows.flat().map(BigInt));
      }
      await this.checkLists(run);
      for await (const rows of scanTable<[string]>(pool, CURATED_WITHOUT_MEMBERS)) {
        await this.values.check(run, rows.flat().map(BigInt).map(listKey), judgeCuratedLists);
      }
      for await (const rows of scanTable<[string]>(pool, USERS_WITHOUT_LISTS)) {
        await this.checkUsers(run, rows.flat().map(BigInt));
      }
      for await (const rows of scanTable<[string]>(pool, POSTS)) {
        await this.checkPosts(run, rows.flat().map(BigInt));
      }
      // After the counts, which a repair's writes rely on.
      await checkBreaches(run, this.edges);
      for await (const rows of scanTable<[string]>(run.pool, TEXTS))
        await this.values.check(
          run,
          rows.map(([id]) => textKey(BigInt(id))),
          judgeTexts,
        );
      // nginx may have kept a wrong card that memcached has since evicted.
      if (run.repairs) await this.values.doubtKept();
      return { ...run.findings, examples: await this.reworded(run) };
    } finally {
      await pool.close();
    }
  }

  /** With the texts that SQL has, since a cached one may be among the faults. */
  private async reworded({ pool, findings: { examples } }: Run): Promise<string[]> {
    if (!this.ids.areText) return examples;
    const texts = await readTexts(pool, examples.flatMap(numbersIn));
    return Promise.all(examples.map((example) => this.ids.inMessage(example, texts)));
  }

  private async checkLists(run: Run): Promise<void> {
    let lastOwner: bigint | undefined;
    for await (const rows of scanTable<[string, Buffer]>(run.pool, LISTS)) {
      const lists = rows.map(([owner, kind]) => ({ owner: BigInt(owner), kind: kind.toString() }));
      const sound = await this.checkCounts(run, lists);
      const paged = sound.filter((one) => isPagedKind(one.list.kind) && !isUnwritten(one));
      await this.values.check(run, paged.flatMap(blockKeys), judgeBlocks(this.ids.sort));
      if (run.repairs) {
        // Even if none was wrong: nginx may have kept a block that memcached has since evicted.
        const withBlocks = paged.filter(({ summary }) => summary.next >= addon.blockPositions);
        await this.lists.renewHeads(withBlocks.map(({ list }) => list));
      }
      const curated = lists.filter(({ kind }) => kind === Kind['list-members']);
      await this.values.check(
        run,
        curated.map(({ owner }) => listKey(owner)),
        judgeCuratedLists,
      );
      const owners = [...new Set(lists.map(({ owner }) => owner))].filter(
        (id) => id !== lastOwner && !isChannelSource(id),
      );
      await this.checkUsers(run, owners);
      run.findings.lists += lists.length;
      lastOwner = lists.at(-1)?.owner;
    }
  }

  /** Their counts that have a row are left to the walk over the lists. */
  private async checkChannels(run: Run, ids: bigint[]): Promise<void> {
    const outboxes = ids.map((id) => outboxKey(-id));
    const lists = [
      ...outboxes,
      ...ids.map((owner) => ({ kind: Kind['channel-followers'], owner })),
    ];
    const summaries = await readSummaries(run.pool, lists);
    const rowless = lists.filter((_, at) => summaries[at]?.version === 0);
    if (rowless.length > 0) await this.checkCounts(run, rowless);
    await this.values.check(run, outboxes, judgeTimelines);
    await this.values.check(run, this.cards.ofChannels(ids), judgeCards(this.cards));
  }

  private async checkUsers(run: Run, ids: bigint[]): Promise<void> {
    await this.values.check(run, [...ids.map(outboxKey), ...ids.map(inboxKey)], judgeTimelines);
    await this.values.check(run, ids.map(blockersKey), judgeBlockers);
    await this.values.check(run, ids.map(hiddenKey), judgeHidden);
    await this.values.check(run, ids.map(profileKey), judgeProfiles);
    await this.values.check(run, this.cards.ofUsers(ids), judgeCards(this.cards));
    const guarded = guardedLists(ids);
    const summaries = await readSummaries(run.pool, guarded);
    const unwritten = guarded.filter((list, at) =>
      isUnwritten({ list, summary: summaries[at] as Summary }),
    );
    await this.values.check(run, unwritten, judgeBlocks(this.ids.sort));
  }

  private async checkPosts(run: Run, ids: bigint[]): Promise<void> {
    for (const lists of slices(await readUncounted(run.pool, ids), LISTS.rowsAtOnce)) {
      await this.checkCounts(run, lists);
    }
    await this.values.check(run, ids.map(postKey), judgePosts);
    await this.values.check(run, this.cards.ofPosts(ids), judgeCards(this.cards));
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
