// An edge has a place in two lists, and its time need not agree with either. Some order of all
// edges keeps both, since they were made in one: a topological sort finds it.
import type { KindRow } from '../../store/lists/kinds.js';
import { quotedKind } from '../../store/lists/list.js';
import type { Sql } from '../../store/sql/pool.js';
import { shownPairSql } from './data-kind.js';
import { RecordFile } from './record-file.js';
import { scanKind } from './scan.js';

export type TimedPair = [from: string, to: string, createdMs: number];

/** Of a record. The records are the entries of the first side, by owner and position. */
const Field = {
  owner: 0,
  position: 1,
  id: 2,
  createdMs: 3,
  /** The next in the opposite list, counted from 1; else LAST; 0 if it is not shown. */
  next: 4,
  /** How many of its two predecessors are still to come. */
  waits: 5,
} as const;

const LAST = -1n;
const PAIRS_AT_ONCE = 2000;

class EdgeGraph {
  readonly records = new RecordFile(Object.keys(Field).length);
  private count = 0;

  async readEntries(sql: Sql, kind: KindRow): Promise<void> {
    let lastOwner: string | undefined;
    for await (const rows of scanKind(sql, kind.letter, 'e.created_ms')) {
      for (const row of rows) {
        const record = this.count++;
        row.forEach((value, field) => this.records.set(record, field, BigInt(value ?? 0)));
        if (row[0] === lastOwner) this.addWaits(record, 1n);
        lastOwner = row[0];
      }
    }
  }

  async linkOpposites(sql: Sql, kind: KindRow, opposite: KindRow): Promise<void> {
    const firstPosition =
      '(SELECT g.pos FROM entries g FORCE INDEX (by_id) WHERE g.owner = e.id ' +
      `AND g.kind = ${quotedKind(kind.letter)} AND g.id = e.owner AND ${shownPairSql(kind, 'g')})`;
    let last: { owner: string; record: number } | undefined;
    for await (const rows of scanKind(sql, opposite.letter, firstPosition)) {
      for (const [owner, , id, position] of rows) {
        if (position === null) continue;
        const record = this.find(BigInt(id), BigInt(position));
        this.records.set(record, Field.next, LAST);
        if (last?.owner === owner) {
          this.records.set(last.record, Field.next, BigInt(record + 1));
          this.addWaits(record, 1n);
        }
        last = { owner, record };
      }
    }
  }

  *inOrder(sides: string): Generator<TimedPair[]> {
    const pairs: TimedPair[] = [];
    let done = 0;
    for (let reached = 0; reached < this.count; reached++) {
      const ready = this.records.get(reached, Field.waits) === 0n ? [reached] : [];
      for (let record; (record = ready.pop()) !== undefined; done++) {
        if (this.records.get(record, Field.next) !== 0n) pairs.push(this.pairAt(record));
        for (const next of this.successors(record)) {
          // The outer loop will come to a later one by itself.
          if (this.addWaits(next, -1n) === 0n && next < reached) ready.push(next);
        }
        if (done % PAIRS_AT_ONCE === 0) yield pairs.splice(0);
      }
      if (reached % (100 * PAIRS_AT_ONCE) === 0) yield pairs.splice(0);
    }
    if (done < this.count) throw new Error(`The ${sides} lists disagree in order.`);
    yield pairs;
  }

  private pairAt(record: number): TimedPair {
    const get = (field: number) => this.records.get(record, field);
    return [String(get(Field.owner)), String(get(Field.id)), Number(get(Field.createdMs))];
  }

  private successors(record: number): number[] {
    const ownerAt = (at: number) => this.records.get(at, Field.owner);
    const next = Number(this.records.get(record, Field.next));
    const found = next > 0 ? [next - 1] : [];
    if (record + 1 < this.count && ownerAt(record + 1) === ownerAt(record)) {
      found.push(record + 1);
    }
    return found;
  }

  private addWaits(record: number, change: bigint): bigint {
    const waits = this.records.get(record, Field.waits) + change;
    this.records.set(record, Field.waits, waits);
    return waits;
  }

  private find(owner: bigint, position: bigint): number {
    let [low, high] = [0, this.count - 1];
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      const ahead =
        this.records.get(middle, Field.owner) - owner ||
        this.records.get(middle, Field.position) - position;
      if (ahead < 0n) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

/** All edges of a kind, in an order that gives every list of either side its own. */
export async function* edgesInOrder(sql: Sql, kind: KindRow, opposite: KindRow) {
  const graph = new EdgeGraph();
  try {
    await graph.readEntries(sql, kind);
    await graph.linkOpposites(sql, kind, opposite);
    yield* graph.inOrder(`${opposite.name} and ${kind.name}`);
  } finally {
    graph.records.close();
  }
}
