import type { PostEvent } from '../../store/log/log.js';
import { addon } from '../../base/addon.js';
import { optionalId } from '../posts/post.js';
import { toPosts } from './entries.js';

/** sk_event_e in native/sk_timeline.h. */
const LETTERS = { post: 'P', delete: 'D', pull: 'L' };

/** The events as records to append to a timeline. Undefined if it must be rebuilt instead. */
export function recordsOf(events: readonly PostEvent[]): Buffer | undefined {
  const records: Buffer[] = [];
  for (const { type, author, id, external, origin, flags, link } of events) {
    if (type !== 'post' && type !== 'delete' && type !== 'pull') return undefined;
    const post = toPosts([
      {
        id: BigInt(id),
        external: optionalId(external),
        origin: optionalId(origin),
        flags,
        link: optionalId(link),
      },
    ]);
    records.push(addon.packRecord(LETTERS[type].charCodeAt(0), BigInt(author), post));
  }
  return Buffer.concat(records);
}
