// Each node's list of the values that have changed lately, which spares nginx a check of each one
// that it keeps. nginx-module/ngx_http_skein_journal.h has the format, and why it is enough.
import { randomBytes } from 'node:crypto';
import { addon, type CacheKey } from '../../base/addon.js';
import type { Links } from './memcached/link.js';
import { Opcode } from './memcached/protocol.js';
import type { CacheNode } from './nodes/state.js';
import {
  drop,
  exchange,
  forEachSlot,
  groupAlike,
  look,
  orThrow,
  swap,
  type Slot,
} from './slots.js';
import type { View } from './view.js';

export const JOURNAL_KIND = 'Cj';
const FORMAT = Buffer.from('\x01J\0\0\0\0\0\0', 'latin1');
const [AT_CUT, HEADER, ENTRY] = [16, 24, 8];
/** In entries. A worker gets it whole at each change, and checks all that it keeps if it falls behind. */
const [KEPT, TRIMMED_AT, LONGEST] = [512, 1024, 8192];

const slotOf = (links: Links, { address, generation }: CacheNode): Slot => ({
  link: links.to(address),
  name: `sk1:${BigInt(generation).toString(16).padStart(16, '0')}:${JOURNAL_KIND}:0`,
});

/** Call it once the values are stored anew or gone. Throws a LinkError if a node may not have heard. */
export async function announce(view: View, links: Links, keys: readonly CacheKey[]): Promise<void> {
  if (keys.length > LONGEST) return endJournals(view, links);
  const byNode = new Map<CacheNode, bigint[]>();
  for (const alike of groupAlike(keys, (key) => key)) {
    const hashes = addon.hashOwners(alike.like, alike.owners);
    forEachSlot(view, links, alike, (_link, _name, at, node) => {
      const hash = hashes.readBigUInt64LE(at * ENTRY);
      if (!byNode.get(node)?.push(hash)) byNode.set(node, [hash]);
    });
  }
  const slots = Array.from(byNode, ([node, hashes]) => ({
    ...slotOf(links, node),
    value: Buffer.from(BigUint64Array.from(hashes).buffer),
  }));
  const ended: Slot[] = [];
  await orThrow(
    exchange(
      slots,
      ({ name, value }) => [{ opcode: Opcode.appendQuiet, key: name, value }],
      // memcached says the same for a full journal as for none.
      (slot, refusal) => refusal && ended.push(slot),
    ),
  );
  await orThrow(drop(ended));
}

export const endJournals = ({ state }: View, links: Links): Promise<void> =>
  orThrow(drop(state.nodes.flatMap((node) => (node.status === 'in' ? slotOf(links, node) : []))));

/** Starts the node's journal if it has none, and keeps it short. */
export async function tendJournal(links: Links, node: CacheNode): Promise<void> {
  const slot = slotOf(links, node);
  await orThrow(look([slot]));
  const held = slot.found?.value;
  const entries = held?.subarray(0, FORMAT.length).equals(FORMAT)
    ? (held.length - HEADER) / ENTRY
    : NaN;
  if (!held || !Number.isInteger(entries) || entries < 0 || entries > LONGEST) {
    // Under a new epoch nothing is taken on trust, so this may overwrite anything.
    const value = Buffer.concat([FORMAT, randomBytes(8), Buffer.alloc(8)]);
    await slot.link.send([{ opcode: held ? Opcode.set : Opcode.addQuiet, key: slot.name, value }]);
  } else if (entries > TRIMMED_AT) {
    const value = Buffer.concat([held.subarray(0, HEADER), held.subarray(-KEPT * ENTRY)]);
    value.writeBigUInt64LE(value.readBigUInt64LE(AT_CUT) + BigInt(entries - KEPT), AT_CUT);
    await swap(new Map([[slot, value]]), () => undefined);
  }
}
