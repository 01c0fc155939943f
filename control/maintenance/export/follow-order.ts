// A follow has a place in two lists, and its time need not agree with either. Some order of all
// follows keeps both, since they were made in one: a topological sort finds it.
import { Kind } from '../../store/lists/list.js';
import type { Sql } from '../../store/sql/pool.js';
import { shownAccountsSql } from '../../social/visibility/accounts.js';
import { RecordFile } from './record-file.js';
import { scanKind } from './scan.js';

export type TimedPair = [from: string, to: string, createdMs: number];

/** Of a record. The records are the entries of the friends lists, by owner and position. */
const Field = {
  follower: 0,
  position: 1,
  followed: 2,
  createdMs: 3,
  /** The next of the followed user's followers, counted from 1; else LAST; 0 if it is not shown. */
  next: 4,
  /** How many of its two predecessors are still to come. */
  waits: 5,
} as const;

const LAST = -1n;
const PAIRS_AT_ONCE = 2000;
const POSITION_AMONG_FRIENDS =
  '(SELECT g.pos FROM entries g FORCE INDEX (by_id) ' +
  `WHERE g.owner = e.id AND g.kind = '${Kind.friends}' AND g.id = e.owner ` +
  `AND ${shownAccountsSql('g.owner', 'g.id')})`;

class FollowGraph {
  readonly records = new RecordFile(Object.keys(Field).length);
  private count = 0;

  async readFriends(sql: Sql): Promise<void> {
    let lastOwner: string | undefined;
    for await (const rows of scanKind(sql, Kind.friends, 'e.created_ms')) {
      for (const row of rows) {
        const record = this.count++;
        row.forEach((value, field) => this.records.set(record, field, BigInt(value ?? 0)));
        if (row[0] === lastOwner) this.addWaits(record, 1n);
        lastOwner = row[0];
      }
    }
  }

  async linkFollowers(sql: Sql): Promise<void> {
    let last: { owner: string; record: number } | undefined;
    for await (const rows of scanKind(sql, Kind.followers, POSITION_AMONG_FRIENDS)) {
      for (const [owner, , follower, position] of rows) {
        if (position === null) continue;
        const record = this.find(BigInt(follower), BigInt(position));
        this.records.set(record, Field.next, LAST);
        if (last?.owner === owner) {
          this.records.set(last.record, Field.next, BigInt(record + 1));
          this.addWaits(record, 1n);
        }
        last = { owner, record };
      }
    }
  }

  *inOrder(): Generator<TimedPair[]> {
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
    if (done < this.count) throw new Error('The followers and friends lists disagree in order.');
    yield pairs;
  }

  private pairAt(record: number): TimedPair {
    const get = (field: number) => this.records.get(record, field);
    return [String(get(Field.follower)), String(get(Field.followed)), Number(get(Field.createdMs))];
  }

  private successors(record: number): number[] {
    const followerAt = (at: number) => this.records.get(at, Field.follower);
    const next = Number(this.records.get(record, Field.next));
    const found = next > 0 ? [next - 1] : [];
    if (record + 1 < this.count && followerAt(record + 1) === followerAt(record)) {
      found.push(record + 1);
    }
    return found;
  }

  private addWaits(record: number, change: bigint): bigint {
    const waits = this.records.get(record, Field.waits) + change;
    this.records.set(record, Field.waits, waits);
    return waits;
  }

  private find(follower: bigint, position: bigint): number {
    let [low, high] = [0, this.count - 1];
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      const ahead =
        this.records.get(middle, Field.follower) - follower ||
        this.records.get(middle, Field.position) - position;
      if (ahead < 0n) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

/** All follows, in an order that gives every followers list and every friends list its own. */
export async function* followsInOrder(sql: Sql): AsyncGenerator<TimedPair[]> {
  const graph = new FollowGraph();
  try {
    await graph.readFriends(sql);
    await graph.linkFollowers(sql);
    yield* graph.inOrder();
  } finally {
    graph.records.close();
  }
}
