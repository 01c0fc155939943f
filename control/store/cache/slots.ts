import { randomUUID } from 'node:crypto';
import { groupBy } from 'es-toolkit/array/groupBy';
import type { CacheKey } from '../../base/addon.js';
import type { Link, LinkError, Links, Reply } from './memcached/link.js';
import { Opcode, STATUS_OK, type Command } from './memcached/protocol.js';
import type { CacheNode } from './nodes/state.js';
import type { View } from './view.js';

/** One key on one replica, tied to the connection that its CAS value comes from. */
export interface Slot {
  link: Link;
  name: string;
  /** What the last look found there, which may be a placeholder. */
  found?: Reply;
}

const PLACEHOLDER_SECONDS = 60;

export function slotsOf(view: View, links: Links, key: CacheKey): Slot[] {
  const slots: Slot[] = [];
  for (const { node, key: name } of view.ring.place(key)) {
    const address = view.state.nodes[node]?.address;
    if (address !== undefined) slots.push({ link: links.to(address), name });
  }
  return slots;
}

/** Keys that differ only by their owner. A call of the addon for each would cost more than its get. */
interface Alike {
  like: CacheKey;
  owners: BigUint64Array;
}

export function groupAlike<T>(items: readonly T[], keyOf: (item: T) => CacheKey) {
  const groups = groupBy(items, (item) => {
    const { kind, block } = keyOf(item);
    return `${kind}:${String(block ?? '')}`;
  });
  return Array.from(Object.values(groups), (members) => ({
    members,
    like: keyOf(members[0] as T),
    owners: BigUint64Array.from(members.map((item) => keyOf(item).owner)),
  }));
}

/** `slotsOf` in bulk. */
export function forEachSlot(
  view: View,
  links: Links,
  { like, owners }: Alike,
  visit: (link: Link, name: string, ownerIndex: number, node: CacheNode) => void,
): void {
  const { nodes, keys } = view.ring.placeOwners(like, owners);
  const names = keys.split(' ');
  const placesEach = nodes.length / owners.length;
  const opened: Link[] = [];
  let used = 0;
  nodes.forEach((index, place) => {
    const node = view.state.nodes[index];
    if (!node) return;
    const link = (opened[index] ??= links.to(node.address));
    visit(link, names[used++] as string, Math.floor(place / placesEach), node);
  });
}

/**
 * Sends each slot's commands, in one write to each node, and hands over the reply to the last.
 * The slots of a node that fails are passed over, and the failure is returned.
 */
export async function exchange<S extends Slot>(
  slots: readonly S[],
  commandsOf: (slot: S) => Command[],
  onReply: (slot: S, reply: Reply | undefined) => void = () => undefined,
): Promise<LinkError | undefined> {
  const byLink = new Map<Link, { commands: Command[]; awaited: [S, number][] }>();
  for (const slot of slots) {
    let group = byLink.get(slot.link);
    if (!group) byLink.set(slot.link, (group = { commands: [], awaited: [] }));
    group.awaited.push([slot, group.commands.push(...commandsOf(slot)) - 1]);
  }
  let failure: LinkError | undefined;
  await Promise.all(
    [...byLink].map(async ([link, { commands, awaited }]) => {
      const replies = await link.send(commands).catch(() => undefined);
      if (replies) for (const [slot, index] of awaited) onReply(slot, replies[index]);
      else failure = link.failure;
    }),
  );
  return failure;
}

const get = (slot: Slot): Command => ({ opcode: Opcode.getQuiet, key: slot.name });

function keepFound(slot: Slot, reply: Reply | undefined): void {
  slot.found = reply?.status === STATUS_OK ? reply : undefined;
}

export const look = (slots: readonly Slot[]): Promise<LinkError | undefined> =>
  exchange(slots, (slot) => [get(slot)], keepFound);

export const isPlaceholder = (value: Buffer): boolean => value.toString('latin1', 0, 1) === '?';

/** Looks, after putting a placeholder in each empty slot, which tells writers that a fill is on. */
export function claim(slots: readonly Slot[]): Promise<LinkError | undefined> {
  // Unique, so that a fill can tell its own placeholder, appended to, from a later one.
  const value = Buffer.from(`?${randomUUID()}`);
  return exchange(
    slots,
    (slot) => [
      { opcode: Opcode.addQuiet, key: slot.name, value, ttlSeconds: PLACEHOLDER_SECONDS },
      get(slot),
    ],
    keepFound,
  );
}

/** Replaces what the last look found, unless it has changed. The value must be read after it. */
export async function swap<S extends Slot>(
  values: ReadonlyMap<S, Buffer>,
  ttlOf: (slot: S, value: Buffer) => number | undefined,
): Promise<{ lost: S[]; failure?: LinkError }> {
  const lost: S[] = [];
  const failure = await exchange(
    [...values.keys()].filter((slot) => slot.found),
    (slot) => {
      const value = values.get(slot) as Buffer;
      return [
        {
          opcode: Opcode.set,
          key: slot.name,
          value,
          cas: slot.found?.cas,
          ttlSeconds: ttlOf(slot, value),
        },
      ];
    },
    (slot, reply) => {
      if (reply?.status !== STATUS_OK) lost.push(slot);
    },
  );
  return { lost, failure };
}

export const drop = (slots: readonly Slot[]): Promise<LinkError | undefined> =>
  exchange(slots, (slot) => [{ opcode: Opcode.delete, key: slot.name }]);

/** For writers, who must not pass over a node. */
export async function orThrow(step: Promise<LinkError | undefined>): Promise<void> {
  const failure = await step;
  if (failure) throw failure;
}
