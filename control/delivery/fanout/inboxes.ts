import { setImmediate as nextTurn } from 'node:timers/promises';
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
import { addon } from '../../base/addon.js';
import { inboxKey } from '../../social/timelines/sources.js';

/** Records to add; or undefined, to drop the inbox so that it is rebuilt. */
export type Delivery = [reader: bigint, records: Buffer | undefined];
export type Deliveries = Iterable<Delivery>;

/** Lets other work run, between two slices. */
export type Pause = () => Promise<void>;

type Inbox = Slot & { reader: bigint; records: Buffer | undefined };

/** On average an inbox is trimmed each time that it has grown by this much. */
const BYTES_PER_TRIM = 4096;
/** About how many appends a trim costs. */
const TRIM_COST = 8;
/** A slice is this many appends' work, for which it has the process to itself. */
const SLICE_COST = 100;
const SLICES_UNDER_WAY = 8;

function* slicesOf(deliveries: Deliveries): Generator<Delivery[]> {
  let slice: Delivery[] = [];
  let cost = 0;
  for (const delivery of deliveries) {
    const trims = (delivery[1]?.length ?? 0) / BYTES_PER_TRIM;
    slice.push(delivery);
    cost += 1 + trims + TRIM_COST * Math.min(trims, 1);
    if (cost < SLICE_COST) continue;
    yield slice;
    [slice, cost] = [[], 0];
  }
  if (slice.length > 0) yield slice;
}

/** Pushes into the inboxes that exist. Safe to repeat. */
export class Inboxes {
  constructor(
    private readonly window: number,
    private readonly links: Links,
  ) {}

  /** Throws a LinkError if a node may be left with an inbox that lacks its records. */
  async deliver(view: View, deliveries: Deliveries, pause: Pause = nextTurn): Promise<void> {
    const underWay: Promise<unknown>[] = [];
    const failures: unknown[] = [];
    for (const slice of slicesOf(deliveries)) {
      if (underWay.length === SLICES_UNDER_WAY) await underWay.shift();
      if (failures.length > 0) break;
      underWay.push(this.deliverSlice(view, slice).catch((error: unknown) => failures.push(error)));
      await pause();
    }
    await Promise.all(underWay);
    if (failures.length > 0) throw failures[0];
  }

  private async deliverSlice(view: View, slice: readonly Delivery[]): Promise<void> {
    const appending: Inbox[] = [];
    const trimming: Inbox[] = [];
    const outdated: Inbox[] = [];
    const owners = BigUint64Array.from(slice.map(([reader]) => reader));
    forEachSlot(view, this.links, { like: inboxKey(0n), owners }, (link, name, at) => {
      const [reader, records] = slice[at] as Delivery;
      const inbox = { link, name, reader, records };
      if (!records) outdated.push(inbox);
      else (Math.random() * BYTES_PER_TRIM < records.length ? trimming : appending).push(inbox);
    });
    await Promise.all([orThrow(drop(outdated)), append(appending), this.trim(view, trimming)]);
  }

  /** Stores each inbox with its records folded in, so that many take only the room of those kept. */
  private async trim(view: View, inboxes: Inbox[]): Promise<void> {
    await orThrow(look(inboxes));
    const fold = { stamp: view.queue.watermark, window: this.window };
    const folded = new Map<Inbox, Buffer>();
    const rebuilding: Inbox[] = [];
    const overgrown: Inbox[] = [];
    for (const inbox of inboxes) {
      const { reader, found, records } = inbox;
      if (!found || !records) continue;
      if (isPlaceholder(found.value)) {
        rebuilding.push(inbox);
        continue;
      }
      const whole = Buffer.concat([found.value, records]);
      const value = addon.foldTimeline(inboxKey(reader), whole, fold);
      if (value) folded.set(inbox, value);
      else overgrown.push(inbox);
    }
    await orThrow(drop(overgrown));
    // Each keeps its expiry, or the inbox of a reader who has left would live for ever.
    const { lost, failure } = await swap(
      folded,
      ({ reader }, value) => addon.openTimeline(inboxKey(reader), value)?.expires,
    );
    if (failure) throw failure;
    await append([...rebuilding, ...lost]);
  }
}

async function append(inboxes: readonly Inbox[]): Promise<void> {
  const refused: Inbox[] = [];
  await orThrow(
    exchange(
      inboxes,
      ({ name, records }) => [{ opcode: Opcode.appendQuiet, key: name, value: records }],
      (inbox, refusal) => refusal && refused.push(inbox),
    ),
  );
  // memcached refuses an append to a full item, or for lack of memory, as it does to no item.
  await orThrow(look(refused));
  await orThrow(drop(refused.filter(({ found }) => found)));
}
