import { SkeinError } from './error.js';
import type { Paging } from './listing.js';
import type { HomeFilter, HomeQuery, Id, TimelineIdPage } from './types.js';

export interface PollOptions extends HomeFilter {
  /** The last post handled, a page's `poll_since_id`, or `'0'` for the whole home. */
  since_id: Id;
  /** The pause between polls. 2,000 by default. */
  intervalMs?: number;
  /** Ends the poller, which throws the signal's reason. */
  signal?: AbortSignal;
  /** Told of each temporary failure before it is retried. Throw to give up. */
  onRetry?: (error: SkeinError) => void;
}

interface Source<Page, Item> extends Paging<Page, Item> {
  readIds: (query: HomeQuery) => Promise<TimelineIdPage>;
  read: (query: HomeQuery) => Promise<Page>;
}

const DEFAULT_INTERVAL_MS = 2000;
const LARGEST_PAGE = 200;
const FIRST_BACKOFF_MS = 250;
const LONGEST_BACKOFF_MS = 30_000;

/** Ends early on an abort. */
function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(end, signal?.aborted ? 0 : ms);
    signal?.addEventListener('abort', end);
    function end() {
      clearTimeout(timer);
      signal?.removeEventListener('abort', end);
      resolve();
    }
  });
}

async function persist<T>(read: () => Promise<T>, { signal, onRetry }: PollOptions): Promise<T> {
  for (let backoff = FIRST_BACKOFF_MS; ; backoff = Math.min(2 * backoff, LONGEST_BACKOFF_MS)) {
    try {
      return await read();
    } catch (error) {
      if (!(error instanceof SkeinError && error.temporary)) throw error;
      onRetry?.(error);
      // At random, so that pollers which failed together do not return together.
      await pause((error.retryAfter ?? 0) * 1000 + (backoff * (1 + Math.random())) / 2, signal);
    }
  }
}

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
