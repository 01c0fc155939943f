import { addon } from '../../base/addon.js';
import type { AnyFact } from '../log/facts.js';
import type { ListChange } from '../log/log.js';
import { ListMap } from './list-map.js';
import { listName, type EntryRef, type ListRef } from './list.js';
import type { OwnedSummary } from './queries.js';
import { withheldFromWrites } from './withheld.js';

interface Addition {
  id: bigint;
  position: number;
  createdMs: number;
}

/** A locked list, with the edits that a transaction has made to it in memory. */
export class ListDraft implements ListRef {
  readonly kind: string;
  readonly owner: bigint;
  /** In order of position, with a gap where an addition was removed again. */
  readonly added: (Addition | undefined)[] = [];
  readonly removedPositions: number[] = [];
  readonly removedIds: bigint[] = [];
  /** False once an end was removed: only SQL knows the entry next to it. */
  endsKnown = true;
  private positions: Map<bigint, number | undefined> | undefined;
  private reinstated: number[] | undefined;
  private readonly storedNext: number;
  private edited = false;

  constructor(
    list: ListRef,
    readonly summary: OwnedSummary,
  ) {
    this.kind = list.kind;
    this.owner = list.owner;
    this.storedNext = summary.next;
  }

  get changed(): boolean {
    return this.edited;
  }

  /** The blocks whose cached values the edits outdate. Additions never reach one. */
  get changedBlocks(): number[] {
    if (this.removedPositions.length === 0 && !this.reinstated) return [];
    const blockOf = (position: number): number => Math.floor(position / addon.blockPositions);
    const blocks = new Set(this.removedPositions.concat(this.reinstated ?? []).map(blockOf));
    blocks.delete(blockOf(this.storedNext));
    return [...blocks];
  }

  /** For the log's entry. */
  get change(): ListChange {
    return [this.kind, String(this.owner), this.summary.version, ...this.changedBlocks];
  }

  learn(id: bigint, position: number | undefined): void {
    (this.positions ??= new Map()).set(id, position);
  }

  has(id: bigint): boolean {
    if (!this.positions?.has(id)) throw new Error(`${listName(this)} was not probed for the id`);
    return this.positions.get(id) !== undefined;
  }

  /** False if the id was there already. */
  add(id: bigint, createdMs: number): boolean {
    if (this.has(id)) return false;
    const position = this.summary.next++;
    this.learn(id, position);
    this.added.push({ id, position, createdMs });
    if (this.summary.count++ === 0) this.summary.oldest = position;
    this.summary.newest = position;
    this.touch();
    return true;
  }

  /** False if the id was not there. */
  remove(id: bigint): boolean {
    const position = this.has(id) ? this.positions?.get(id) : undefined;
    if (position === undefined) return false;
    this.learn(id, undefined);
    if (position < this.storedNext) {
      this.removedPositions.push(position);
      this.removedIds.push(id);
    } else {
      this.added[position - this.storedNext] = undefined;
    }
    if (--this.summary.count === 0) {
      this.summary.oldest = this.summary.newest = 0;
      this.endsKnown = true;
    } else if (position === this.summary.oldest || position === this.summary.newest) {
      this.endsKnown = false;
    }
    this.touch();
    return true;
  }

  /** Counts an entry that the caller puts back at a position which it had before. */
  reinstate(position: number): void {
    const { summary } = this;
    summary.oldest = summary.count++ === 0 ? position : Math.min(summary.oldest, position);
    summary.newest = Math.max(summary.newest, position);
    (this.reinstated ??= []).push(position);
    this.touch();
  }

  /** Outdates the cached head. */
  touch(): void {
    if (!this.edited) this.summary.version++;
    this.edited = true;
  }
}

/** All the lists of one transaction. */
export class Drafts {
  readonly facts: AnyFact[] = [];
  private readonly locked: ListMap<ListDraft>;

  /** `all` are locked. `read` also has the lists that were only peeked at. */
  constructor(
    readonly all: readonly ListDraft[],
    private readonly read: ListMap<ListDraft>,
  ) {
    this.locked = ListMap.of(all);
  }

  get changed(): ListDraft[] {
    return this.all.filter((draft) => draft.changed);
  }

  /** Notes, for the log's entry, an act that has changed something. */
  record(fact: AnyFact): void {
    this.facts.push(fact);
  }

  /** For an entry that was probed or peeked at. */
  holds(entry: EntryRef): boolean {
    return this.read.get(entry)?.has(entry.id) ?? false;
  }

  /** Throws a 403 if the owner of one of these locked lists is suspended or erased. */
  refuseWithheld(lists: readonly ListRef[]): void {
    for (const list of lists) {
      if (this.list(list).summary.withheld) throw withheldFromWrites(list.owner);
    }
  }

  list(list: ListRef): ListDraft {
    const draft = this.locked.get(list);
    if (!draft) throw new Error(`${listName(list)} is not locked`);
    return draft;
  }
}
