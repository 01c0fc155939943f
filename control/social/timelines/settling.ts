import type { Cache, Cached } from '../../store/cache/cache.js';
import type { View } from '../../store/cache/view.js';
import type { Outdated } from '../../store/cache/write-through.js';
import type { LogEntry, PostEvent } from '../../store/log/log.js';
import { InnerKind } from '../../store/lists/list.js';
import { addon } from '../../base/addon.js';
import { CIRCLE_KINDS } from './circle.js';
import { recordsOf } from './records.js';
import { inboxKey, inboxSource, outboxKey, outboxSource } from './sources.js';

interface OutboxChange {
  /** The versions before and after. */
  from: number;
  to: number;
  events: PostEvent[];
}

/** The part of timelines that a writer waits for: outboxes, and inboxes whose reader's circle changed. */
export class TimelineSettling {
  private readonly outboxes: Cached;
  private readonly inboxes: Cached;

  constructor(
    private readonly window: number,
    cache: Cache,
  ) {
    this.outboxes = cache.of(outboxSource(window));
    // A rebuild is too slow to wait for, so an outdated inbox is dropped.
    const dropping = { ...inboxSource(window), load: () => Promise.resolve([]) };
    this.inboxes = cache.of(dropping);
  }

  async settle(view: View, entries: readonly LogEntry[]): Promise<void> {
    const readers = new Map<string, number>();
    const authors = new Map<string, OutboxChange>();
    for (const { seq, change } of entries) {
      for (const [kind, owner, version] of change.lists) {
        if (CIRCLE_KINDS.includes(kind)) readers.set(owner, seq);
        if (kind !== InnerKind.outbox) continue;
        authors.set(owner, { from: version - 1, events: [], ...authors.get(owner), to: version });
      }
      for (const event of change.events ?? []) authors.get(event.author)?.events.push(event);
    }
    await Promise.all([
      this.inboxes.settle(
        view,
        Array.from(readers, ([owner, version]) => ({ key: inboxKey(BigInt(owner)), version })),
      ),
      this.outboxes.settle(
        view,
        Array.from(authors, ([owner, change]) => this.outdatedOutbox(BigInt(owner), change)),
      ),
    ]);
  }

  /** New posts are put on top with no query. Anything else is read again, so the window stays full. */
  private outdatedOutbox(author: bigint, { from, to, events }: OutboxChange): Outdated {
    const key = outboxKey(author);
    const patch = (bytes: Buffer, version: number): Buffer | undefined => {
      const records =
        version >= from && events.every(({ type }) => type === 'post') && recordsOf(events);
      if (!records) return undefined;
      const fold = { version: to, stamp: BigInt(events.at(-1)?.id ?? 0), window: this.window };
      return addon.foldTimeline(key, Buffer.concat([bytes, records]), fold);
    };
    return { key, version: to, patch };
  }
}
