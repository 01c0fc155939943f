import type { Paging } from './listing.js';
import { pause, persist, type RetryOptions } from './retry.js';
import type { HomeFilter, HomeQuery, Id, TimelineIdPage } from './types.js';

export interface PollOptions extends HomeFilter, RetryOptions {
  /** The last post handled, a page's `poll_since_id`, or `'0'` for the whole home. */
  since_id: Id;
  /** The pause between polls. 2,000 by default. */
  intervalMs?: number;
}

interface Source<Page, Item> extends Paging<Page, Item> {
  readIds: (query: HomeQuery) => Promise<TimelineIdPage>;
  read: (query: HomeQuery) => Promise<Page>;
}

const DEFAULT_INTERVAL_MS = 2000;
const LARGEST_PAGE = 200;

/**
 * Gives only what lies at or below `poll_since_id`, where nothing more can arrive. So posts come in
 * order, no set of seen ids is needed, and the last id is all that a resumption takes.
 */
export async function* poll<Page, Item>(
  source: Source<Page, Item>,
  options: PollOptions,
): AsyncGenerator<Item, never> {
  const { count = LARGEST_PAGE, exclude_replies, include_rts, replies, collapse, signal } = options;
  const filter = { count, exclude_replies, include_rts, replies, collapse };
  for (let since_id = options.since_id; ;) {
    const head = await persist(() => source.readIds({ ...filter, since_id, count: 1 }), options);
    const settled = head.poll_since_id;
    // Pages run newest first. Walk down to the oldest, noting where each began, and come back up.
    const tops = BigInt(settled) > BigInt(since_id) ? [settled] : [];
    for (let max_id; (max_id = tops.at(-1));) {
      const query = { ...filter, since_id, max_id };
      const page = await persist(() => source.read(query), options);
      const older = source.next(page);
      if (older !== null) {
        tops.push(older);
        continue;
      }
      for (const item of source.items(page).reverse()) {
        signal?.throwIfAborted();
        yield item;
      }
      since_id = max_id;
      tops.pop();
    }
    await pause(options.intervalMs ?? DEFAULT_INTERVAL_MS, signal);
  }
}
