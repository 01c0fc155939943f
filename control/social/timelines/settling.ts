// The part of timelines that a writer waits for.
import type { Outdated, Settling } from '../../store/cache/source.js';
import { byWay, type PostEvent } from '../../store/log/log.js';
import { InnerKind } from '../../store/lists/list.js';
import { addon } from '../../base/addon.js';
import { CIRCLE_KINDS } from '../visibility/home.js';
import { recordsOf } from './records.js';
import { inboxKey, outboxKey } from './sources.js';

interface OutboxChange {
  /** The versions before and after. */
  from: number;
  to: number;
  events: PostEvent[];
}

/** Its author may follow the channel, and must not wait for fan-out to see the post go. */
const leavesPushedChannel = ({ type, channels = [], channelsOnly }: PostEvent): boolean =>
  type === 'edit' ? channelsOnly === true : type === 'delete' && channels.some(([, push]) => push);

/** An inbox is outdated when its reader's circle changes. A rebuild is too slow to wait for. */
export const inboxSettling: Settling = {
  drops: true,
  outdatedBy(entries) {
    const readers = new Map<string, number>();
    for (const { seq, change } of entries) {
      for (const [kind, owner] of change.lists)
        if (CIRCLE_KINDS.includes(kind)) readers.set(owner, seq);
      for (const { author } of change.events?.filter(leavesPushedChannel) ?? [])
        readers.set(author, seq);
    }
    return Array.from(readers, ([owner, version]) => ({ key: inboxKey(BigInt(owner)), version }));
  },
};

export const outboxSettling = (window: number): Settling => ({
  outdatedBy(entries) {
    const authors = new Map<string, OutboxChange>();
    for (const { change } of entries) {
      for (const [kind, owner, version] of change.lists) {
        if (kind !== InnerKind.outbox) continue;
        authors.set(owner, { from: version - 1, events: [], ...authors.get(owner), to: version });
      }
      for (const event of change.events?.flatMap(byWay) ?? [])
        authors.get(event.author)?.events.push(event);
    }
    return Array.from(authors, ([owner, change]) => outdatedOutbox(BigInt(owner), change, window));
  },
});

/** New posts are put on top with no query. Anything else is read again, so the window stays full. */
function outdatedOutbox(author: bigint, change: OutboxChange, window: number): Outdated {
  const { from, to, events } = change;
  const key = outboxKey(author);
  const patch = (bytes: Buffer, version: number): Buffer | undefined => {
    const records =
      version >= from && events.every(({ type }) => type === 'post') && recordsOf(events);
    if (!records) return undefined;
    const fold = { version: to, stamp: BigInt(events.at(-1)?.id ?? 0), window };
    return addon.foldTimeline(key, Buffer.concat([bytes, records]), fold);
  };
  return { key, version: to, patch };
}
