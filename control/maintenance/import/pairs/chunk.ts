import type { ListRef } from '../../../store/lists/list.js';
import type { Pair } from '../spool.js';

/** Pairs, oldest first. They are kept by column, which spares the garbage collector. */
export interface Chunk {
  from: BigUint64Array;
  to: BigUint64Array;
  createdMs: Float64Array;
}

/** A list's share of a chunk: `rows[start]` to `rows[end - 1]` index `ids`, oldest first. */
export interface Share extends ListRef {
  ids: BigUint64Array;
  rows: Uint32Array;
  start: number;
  end: number;
}

/** Memory goes with the lists that a chunk changes, here and in whoever settles it. */
const LISTS_PER_CHUNK = 70_000;

export function take(pairs: Iterator<Pair>, count: number, fixedMs: number | undefined): Chunk {
  const [from, to] = [new BigUint64Array(count), new BigUint64Array(count)];
  const createdMs = new Float64Array(count);
  const owners = [new Set<bigint>(), new Set<bigint>()] as const;
  let row = 0;
  for (; row < count && owners[0].size + owners[1].size < LISTS_PER_CHUNK; row++) {
    const pair = pairs.next().value as Pair;
    from[row] = pair.from;
    to[row] = pair.to;
    owners[0].add(pair.from);
    owners[1].add(pair.to);
    createdMs[row] = fixedMs ?? Math.floor(pair.time / 1000);
  }
  return {
    from: from.subarray(0, row),
    to: to.subarray(0, row),
    createdMs: createdMs.subarray(0, row),
  };
}

/** Groups a chunk's rows by owner. The shares come in order of owner. */
export function sharesOf(kind: string, owners: BigUint64Array, ids: BigUint64Array): Share[] {
  const rows = new Uint32Array(owners.length);
  const shares = new Map<bigint, Share>();
  let last: bigint | undefined;
  owners.toSorted().forEach((owner, start) => {
    if (owner !== last) shares.set((last = owner), { kind, owner, ids, rows, start, end: start });
  });
  owners.forEach((owner, row) => {
    rows[(shares.get(owner) as Share).end++] = row;
  });
  return [...shares.values()];
}

/** Calls `visit` for each of the share's rows, oldest first. */
export function eachRow(share: Share, visit: (row: number, id: bigint) => void): void {
  for (let at = share.start; at < share.end; at++) {
    const row = share.rows[at] as number;
    visit(row, share.ids[row] as bigint);
  }
}
