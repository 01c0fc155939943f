// An edge from a source to a target is an entry in the source's list, and if its kind has an
// opposite, one in the target's. Both change in one transaction.
import type { Fact } from '../log/facts.js';
import type { Drafts } from './draft.js';
import { nameIn, oppositeOf, type KindRow } from './kinds.js';
import type { EntryRef } from './list.js';

export interface Edge {
  source: bigint;
  target: bigint;
}

export interface EdgeChange extends Edge {
  action: 'create' | 'destroy';
  /** Now, if absent. */
  createdMs?: number;
  /** For the fact: the external id of a target that is a post. */
  external?: bigint;
}

/** The source's side comes first. */
export function sidesOf(kind: KindRow, { source, target }: Edge): EntryRef[] {
  const own = { kind: kind.letter, owner: source, id: target };
  const opposite = oppositeOf(kind);
  return opposite ? [own, { kind: opposite.letter, owner: target, id: source }] : [own];
}

/** Changes the sides, which must have been probed. If that changes anything, it is a fact. */
export function applyEdge(drafts: Drafts, kind: KindRow, change: EdgeChange, now: number): boolean {
  const { action, source, target, external, createdMs = now } = change;
  let changed = false;
  for (const side of sidesOf(kind, change)) {
    const list = drafts.list(side);
    if (action === 'create' ? list.add(side.id, createdMs) : list.remove(side.id)) changed = true;
  }
  if (!changed || !kind.facts) return changed;
  const fact: Fact = [kind.facts[action], String(source), String(target)];
  if (kind.named) fact.push(nameIn(kind));
  if (external !== undefined) fact.push(String(external));
  drafts.record(fact);
  return true;
}
