import type { Links } from '../../store/cache/memcached/link.js';
import { Opcode } from '../../store/cache/memcached/protocol.js';
import {
  drop,
  exchange,
  forEachSlot,
  isPlaceholder,
  look,
  orThrow,
  swap,
  type Slot,
} from '../../store/cache/slots.js';
import type { View } from '../../store/cache/view.js';
import { InnerKind } from '../../store/lists/list.js';
import { addon } from '../../base/addon.js';
import { inboxKey } from '../../social/timelines/sources.js';

/** For each reader, records to append; or undefined, to drop the inbox so that it is rebuilt. */
export type Deliveries = Map<bigint, Buffer | undefined>;

type Inbox = Slot & { reader: bigint; records: Buffer | undefined };

/** On average an inbox is trimmed each time that it has grown by this much. */
const BYTES_PER_TRIM = 4096;

/** Pushes into the inboxes that exist. Safe to repeat. */
export class Inboxes {
  constructor(
    private readonly window: number,
    private readonly links: Links,
  ) {}

  /** Throws a LinkError if a node may be left with an inbox that lacks its records. */
  async deliver(view: View, deliveries: Deliveries): Promise<void> {
    const appending: Inbox[] = [];
    const outdated: Inbox[] = [];
    const readers = [...deliveries.keys()];
    const due = [...deliveries.values()];
    forEachSlot(
      view,
      this.links,
      InnerKind.inbox,
      BigUint64Array.from(readers),
      (link, name, at) => {
        const records = due[at];
        (records ? appending : outdated).push({
          link,
          name,
          reader: readers[at] as bigint,
          records,
        });
      },
    );
    await orThrow(drop(outdated));

    const refused: Inbox[] = [];
    const grown: Inbox[] = [];
    await orThrow(
      exchange(
        appending,
        ({ name, records }) => [{ opcode: Opcode.appendQuiet, key: name, value: records }],
        (inbox, refusal) => {
          if (refusal) refused.push(inbox);
          else if (Math.random() * BYTES_PER_TRIM < (inbox.records?.length ?? 0)) grown.push(inbox);
        },
      ),
    );
    // memcached refuses an append to a full item, or for lack of memory, as it does to no item.
    await orThrow(look(refused));
    await orThrow(drop(refused.filter(({ found }) => found)));
    await this.trim(view, grown);
  }

  /** Optional work: an inbox that changes meanwhile is left for the next time. */
  private async trim(view: View, inboxes: Inbox[]): Promise<void> {
    await look(inboxes);
    const fold = { stamp: view.queue.watermark, window: this.window };
    const folded = new Map<Inbox, Buffer>();
    const overgrown: Inbox[] = [];
    for (const inbox of inboxes) {
      if (!inbox.found || isPlaceholder(inbox.found.value)) continue;
      const value = addon.foldTimeline(inboxKey(inbox.reader), inbox.found.value, fold);
      if (value) folded.set(inbox, value);
      else overgrown.push(inbox);
    }
    await drop(overgrown);
    // Each keeps its expiry, or the inbox of a reader who has left would live for ever.
    await swap(folded, ({ reader }, value) => addon.openTimeline(inboxKey(reader), value)?.expires);
  }
}
