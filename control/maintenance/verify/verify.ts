import type { Links } from '../../store/cache/memcached/link.js';
import { drop, look, orThrow, slotsOf } from '../../store/cache/slots.js';
import { keyName } from '../../store/cache/source.js';
import type { Trust } from '../../store/cache/trust.js';
import type { Settler } from '../../store/log/settler.js';
import { slices } from '../../base/concurrency/batcher.js';
import type { Queue } from '../../delivery/fanout/queue.js';
import type { JobControl } from '../../base/jobs/jobs.js';
import type { ListCache } from '../../store/lists/list-cache.js';
import {
  InnerKind,
  isPagedKind,
  Kind,
  listName,
  quotedKind,
  type ListRef,
} from '../../store/lists/list.js';
import { addon, type CacheKey } from '../../base/addon.js';
import { postKey } from '../../social/posts/post-source.js';
import type { Edges } from '../../social/graph/edges.js';
import { KINDS } from '../../store/lists/kinds.js';
import type { Database } from '../../store/sql/database.js';
import { SqlPool } from '../../store/sql/pool.js';
import type { Settings } from '../../base/settings/schema.js';
import { inboxKey, outboxKey } from '../../social/timelines/sources.js';
import { findBreaches, renewBlock } from './breaches.js';
import { agrees, recount, repairCount, type Checked } from './counts.js';
import { judgeBlocks, judgePosts, judgeTimelines, type Judge } from './judges.js';

export interface Parts {
  settings: Settings;
  database: Database;
  links: Links;
  lists: ListCache;
  trust: Trust;
  settler: Settler;
  queue: Queue;
  edges: Edges;
}

export interface Findings {
  lists: number;
  values: number;
  /** Inboxes that could not be judged, since the queue was paused with work in it. */
  skipped: number;
  wrongCounts: number;
  wrongValues: number;
  /** Follows and reposts between two users whom a block parts. */
  acrossBlocks: number;
  repaired: number;
  examples: string[];
}

const ROWS_AT_ONCE = 200;
const MOST_EXAMPLES = 50;
const HOUR_MS = 3_600_000;

function blockKeys({ list, summary }: Checked): CacheKey[] {
  const blocks = Math.floor(summary.next / addon.blockPositions);
  return [list, ...Array.from({ length: blocks }, (_, block) => ({ ...list, block }))];
}

class Verification {
  readonly findings: Findings = {
    lists: 0,
    values: 0,
    skipped: 0,
    wrongCounts: 0,
    wrongValues: 0,
    acrossBlocks: 0,
    repaired: 0,
    examples: [],
  };

  constructor(
    private readonly parts: Parts,
    private readonly pool: SqlPool,
    private readonly repair: boolean,
    private readonly control: JobControl,
  ) {}

  async checkLists(): Promise<void> {
    for (let last: ListRef | undefined; ;) {
      const after = last
        ? `WHERE owner > ${last.owner} OR owner = ${last.owner} AND kind > ${quotedKind(last.kind)}`
        : '';
      const rows = await this.pool.rows<[string, Buffer]>(
        `SELECT owner, kind FROM lists FORCE INDEX (PRIMARY) ${after} ORDER BY owner, kind LIMIT ${ROWS_AT_ONCE}`,
      );
      const lists = rows.map(([owner, kind]) => ({ owner: BigInt(owner), kind: kind.toString() }));
      if (lists.length === 0) return;

      const sound = await this.checkCounts(lists);
      await this.checkBlocks(sound.filter(({ list }) => isPagedKind(list.kind)));
      const owners = [...new Set(lists.map(({ owner }) => owner))].filter(
        (owner) => owner !== last?.owner,
      );
      await this.checkValues([...owners.map(outboxKey), ...owners.map(inboxKey)], judgeTimelines);
      this.findings.lists += lists.length;
      last = lists.at(-1);
    }
  }

  async checkPosts(): Promise<void> {
    for (let last = '0'; ;) {
      const rows = await this.pool.rows<[string]>(
        `SELECT id FROM posts WHERE id > ${last} ORDER BY id LIMIT 2000`,
      );
      if (rows.length === 0) return;
      await this.checkValues(
        rows.map(([id]) => postKey(BigInt((last = id)))),
        judgePosts,
      );
    }
  }

  /** After the counts, which a repair's writes rely on. */
  async checkBreaches(): Promise<void> {
    for (let last = '-1'; ;) {
      this.control.signal.throwIfAborted();
      const rows = await this.pool.rows<[string]>(
        `SELECT owner FROM lists FORCE INDEX (PRIMARY) WHERE owner > ${last} AND kind = '${Kind.blocks}' ` +
          `ORDER BY owner LIMIT ${ROWS_AT_ONCE}`,
      );
      if (rows.length === 0) return;
      const blockers = rows.map(([owner]) => BigInt((last = owner)));
      for (const { block, faults } of await findBreaches(this.pool, blockers)) {
        this.findings.acrossBlocks += faults.length;
        for (const fault of faults) this.describe(fault);
        if (!this.repair) continue;
        await this.parts.edges.change(KINDS.blocks, [block], renewBlock(block));
        this.findings.repaired += faults.length;
      }
    }
  }

  private async checkBlocks(lists: Checked[]): Promise<void> {
    await this.checkValues(lists.flatMap(blockKeys), judgeBlocks);
    if (!this.repair) return;
    // Even if none was wrong: nginx may have kept a block that memcached has since evicted.
    const withBlocks = lists.filter(({ summary }) => summary.next >= addon.blockPositions);
    await this.parts.lists.renewHeads(withBlocks.map(({ list }) => list));
  }

  /** Gives the lists whose rows are right, or were put right: the others cannot be loaded. */
  private async checkCounts(lists: ListRef[]): Promise<Checked[]> {
    const checked = await this.pool.snapshot((sql) => recount(sql, lists));
    for (const { list, summary, tally } of checked.filter((one) => !agrees(one))) {
      this.findings.wrongCounts++;
      this.describe(
        `list ${listName(list)} counts ${summary.count} (positions ${summary.oldest} to ${summary.newest}), ` +
          `but has ${tally.count} (${tally.oldest} to ${tally.newest})`,
      );
      if (!this.repair) continue;
      const { seq } = await repairCount(this.parts.database.writes, list);
      await this.parts.settler.settleThrough(seq, this.control.signal);
      this.findings.repaired++;
    }
    return this.repair ? checked : checked.filter(agrees);
  }

  /**
   * A value may differ from SQL because a write is on its way to it. It is wrong only if it is
   * still unchanged once every write up to the comparison has been settled and delivered.
   */
  private async checkValues(keys: CacheKey[], judge: Judge): Promise<void> {
    const { links, trust, settler, queue } = this.parts;
    for (const slice of slices(keys, ROWS_AT_ONCE)) {
      this.control.signal.throwIfAborted();
      this.control.report({ lists: this.findings.lists, values: this.findings.values });
      const view = await trust.current();
      const slots = slice.flatMap((key) =>
        slotsOf(view, links, key).map((slot) => ({ ...slot, key })),
      );
      await orThrow(look(slots));
      const cached = slots.flatMap((slot) =>
        slot.found ? { ...slot, bytes: slot.found.value } : [],
      );
      if (cached.length === 0) continue;
      this.findings.values += cached.length;
      const verdicts = await judge(this.pool, cached, view.queue.watermark);
      let suspects = cached.filter((_, index) => !verdicts[index]);
      if (suspects.length === 0) continue;

      const { logHead } = await trust.refresh();
      await settler.settleHere(logHead);
      const inboxes = suspects.filter(({ key }) => key.kind === InnerKind.inbox);
      if (inboxes.length > 0 && !(await queue.whenDelivered(logHead, this.control.signal))) {
        this.findings.skipped += inboxes.length;
        suspects = suspects.filter((suspect) => !inboxes.includes(suspect));
      }
      await orThrow(look(suspects));
      // After a change of nodes, writes no longer go to these slots.
      if ((await trust.refresh()).cluster !== view.cluster) continue;
      const wrong = suspects.filter(({ found, bytes }) => found?.value.equals(bytes));
      this.findings.wrongValues += wrong.length;
      for (const { key, link } of wrong)
        this.describe(`value ${keyName(key)} on ${link.address} differs from SQL`);
      if (!this.repair) continue;
      await orThrow(drop(wrong));
      this.findings.repaired += wrong.length;
    }
  }

  private describe(example: string): void {
    if (this.findings.examples.length < MOST_EXAMPLES) this.findings.examples.push(example);
  }
}

/** Compares every count and every cached value with SQL, and checks the blocks, under live traffic. */
export async function verify(
  parts: Parts,
  repair: boolean,
  control: JobControl,
): Promise<Findings> {
  // Its own connection: counting a huge list takes longer than a reader may.
  const pool = new SqlPool(parts.database.site.server, {
    connections: 1,
    isolation: 'REPEATABLE READ',
    timeoutMs: HOUR_MS,
  });
  try {
    const verification = new Verification(parts, pool, repair, control);
    await verification.checkLists();
    await verification.checkPosts();
    await verification.checkBreaches();
    return verification.findings;
  } finally {
    await pool.close();
  }
}
