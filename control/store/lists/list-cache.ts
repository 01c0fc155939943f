import type { Cache, Cached } from '../cache/cache.js';
import { keyName, type Outdated, type Rewritten } from '../cache/source.js';
import type { IdSort } from '../ids/text.js';
import type { LogEntry } from '../log/log.js';
import { Coalescer } from '../../base/concurrency/coalescer.js';
import { within } from '../../base/concurrency/time.js';
import { addon, type CacheKey, type PageQuery, type RenderedPage } from '../../base/addon.js';
import type { Database } from '../sql/database.js';
import { blockSource } from './block-source.js';
import { EMPTY_LIST, isPagedKind, listName, type ListRef } from './list.js';
import { readReach, readShownSummaries, renderEntries } from './queries.js';

interface IdPage {
  ids: string[];
  next_cursor: number;
  next_cursor_str: string;
  previous_cursor: number;
  previous_cursor_str: string;
  total_count: number;
}

/** A first page of the greatest size reaches this far below the head. */
const FIRST_PAGE_BLOCKS = 10;
const SEALING_WAIT_MS = 100;
const BLOCKS_PER_WARMING_STEP = 32;

const blockKeys = ({ kind, owner }: ListRef, first: number, count: number): CacheKey[] =>
  Array.from({ length: Math.max(count, 0) }, (_, index) => ({ kind, owner, block: first + index }));

/** The blocks that were split off a head between two of its values. */
function sealedBlocks({ key, before, after }: Rewritten): CacheKey[] {
  const from = addon.openBlock(key, before)?.number;
  const to = addon.openBlock(key, after)?.number;
  if (from === undefined || to === undefined) return [];
  const first = Math.max(from, to - FIRST_PAGE_BLOCKS);
  return blockKeys(key, first, to - first);
}

const pagedChanges = (entries: readonly LogEntry[]) =>
  entries.flatMap(({ change }) => change.lists).filter(([kind]) => isPagedKind(kind));

/** Each changed list's head, and the blocks that the change names. */
function outdatedBy(entries: readonly LogEntry[]): Outdated[] {
  const outdated = new Map<string, Outdated>();
  for (const [kind, owner, version, ...blocks] of pagedChanges(entries)) {
    for (const block of [undefined, ...blocks]) {
      const key = { kind, owner: BigInt(owner), block };
      outdated.set(keyName(key), { key, version });
    }
  }
  return [...outdated.values()];
}

/** Stored lists as the cache holds them: pages, warming and write-through. */
export class ListCache {
  private readonly values: Cached;
  private readonly keysets = new Coalescer<RenderedPage>();

  constructor(
    private readonly database: Database,
    private readonly cache: Cache,
    sort: IdSort,
  ) {
    this.values = cache.of(blockSource(sort), {
      outdatedBy,
      afterwards: (entries, rewritten) => this.afterSettling(entries, rewritten),
    });
  }

  /** Takes the module's path and fills what is missing, so that the next read is a hit. */
  async page(list: ListRef, query: PageQuery): Promise<RenderedPage> {
    const cacheable = await this.cache.hasPlaceFor(list);
    const cached = cacheable && (await this.cachedPage(list, query));
    if (cached) return cached;
    const name = [
      listName(list),
      query.cursor,
      query.count,
      query.oldestFirst,
      query.style,
      query.texts,
    ].join();
    return this.keysets.run(name, () => this.keysetPage(list, query));
  }

  /** The same page, for a route that shows more than ids. */
  async idPage(list: ListRef, query: Pick<PageQuery, 'cursor' | 'count'>) {
    const { body } = await this.page(list, { ...query, oldestFirst: false, style: 'strings' });
    const { ids, ...rest } = JSON.parse(body.toString()) as IdPage;
    return { ids: ids.map(BigInt), ...rest };
  }

  /** Fills the head and about `depth` positions below it, yielding each step's count of values. */
  async *warm(list: ListRef, depth: number): AsyncGenerator<number> {
    const [head] = await this.values.get([list]);
    yield 1;
    let end = (head && addon.openBlock(list, head)?.number) ?? 0;
    const floor = Math.max(0, end - Math.ceil(depth / addon.blockPositions));
    while (end > floor) {
      const count = Math.min(BLOCKS_PER_WARMING_STEP, end - floor);
      end -= count;
      await this.values.get(blockKeys(list, end, count));
      yield count;
    }
  }

  /**
   * nginx takes a kept block to be unchanged for as long as its head is, so this follows any change
   * to a block. It takes a new view: a head on a node that joined meanwhile may vouch for the old one.
   */
  async renewHeads(lists: readonly ListRef[]): Promise<void> {
    if (lists.length > 0) await this.values.renew(lists);
  }

  private async afterSettling(entries: readonly LogEntry[], rewritten: Rewritten[]): Promise<void> {
    const vouchers = new Map<string, ListRef>();
    for (const [kind, owner, , ...blocks] of pagedChanges(entries)) {
      if (blocks.length > 0) vouchers.set(kind + owner, { kind, owner: BigInt(owner) });
    }
    await this.renewHeads([...vouchers.values()]);
    const sealed = rewritten.flatMap(sealedBlocks);
    if (sealed.length === 0) return;
    // Only so that a growing list stays a hit, so writers wait for it no more than a moment.
    await within(SEALING_WAIT_MS, this.values.get(sealed)).catch(() => undefined);
  }

  private async cachedPage(list: ListRef, query: PageQuery): Promise<RenderedPage | undefined> {
    const [head] = await this.values.get([list]);
    if (!head) return undefined;
    const blocks = new Map<number, Buffer>();
    for (;;) {
      const outcome = addon.seekPage(list, query, head, blocks);
      if (outcome === undefined || 'body' in outcome) return outcome;
      const values = await this.values.get(blockKeys(list, outcome.first, outcome.count));
      for (const [index, value] of values.entries()) {
        if (!value) return undefined;
        blocks.set(outcome.first + index, value);
      }
    }
  }

  private keysetPage(list: ListRef, query: PageQuery): Promise<RenderedPage> {
    return this.database.reads.snapshot(async (sql) => {
      const [summary = EMPTY_LIST] = await readShownSummaries(sql, [list]);
      const entries = await readReach(sql, list, addon.pageReach(query, summary), query.count);
      return renderEntries(sql, query, summary, entries);
    });
  }
}
