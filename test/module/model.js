import { addon } from '../../dist/base/addon.js';

const POSITIONS = addon.blockPositions;
const flatten = (entries) => BigUint64Array.from(entries.flatMap(([at, id]) => [BigInt(at), id]));

/** A list in memory, from its ids oldest first; `undefined` is an entry since removed. */
export class ModelList {
  constructor(owner, ids, kind = 'F') {
    this.key = { kind, owner: BigInt(owner) };
    this.entries = ids.flatMap((id, index) => (id === undefined ? [] : [[index + 2, BigInt(id)]]));
    this.summary = {
      version: ids.length,
      count: this.entries.length,
      oldest: this.entries[0]?.[0] ?? 0,
      newest: this.entries.at(-1)?.[0] ?? 0,
      next: ids.length + 2,
    };
  }

  /** The blocks and then the head, as [key, bytes]. */
  values() {
    const sealed = Math.floor(this.summary.next / POSITIONS);
    return Array.from({ length: sealed + 1 }, (_, block) => {
      const key = block < sealed ? { ...this.key, block } : this.key;
      const within = this.entries.filter(([at]) => Math.floor(at / POSITIONS) === block);
      return [key, addon.packBlock(key, this.summary, flatten(within))];
    });
  }

  /** The path to ask for, and the body and ETag that the control service would give from SQL. */
  page({ cursor = -1, count = 5000, oldestFirst = false, style = 'numbers' } = {}) {
    const query = { cursor: BigInt(cursor), count, oldestFirst, style };
    const { low, high, upward } = addon.pageReach(query, this.summary);
    const reached = this.entries.filter(([at]) => at >= low && at <= high);
    const taken = upward ? reached.slice(0, count) : reached.slice(-count);
    const { body, etag } = addon.renderEntries(query, this.summary, flatten(taken));

    const { kind, owner } = this.key;
    const format = style === 'xml' ? 'xml' : 'json';
    const routes = {
      F: `/1.1/followers/ids.${format}?user_id=${owner}`,
      G: `/1.1/friends/ids.${format}?user_id=${owner}`,
      B: `/1.1/blocks/ids.${format}?`,
      M: `/1.1/mutes/users/ids.${format}?`,
    };
    const route =
      routes[kind] ??
      `/1.1/idlists/${kind}/ids.${format}?owner_id=${owner}&order=${oldestFirst ? 'asc' : 'desc'}`;
    const path = `${route}&cursor=${cursor}&count=${count}&stringify_ids=${style === 'strings'}`;
    return { path, text: body.toString(), etag };
  }
}

export const range = (count, first = 1) => Array.from({ length: count }, (_, i) => first + i);
