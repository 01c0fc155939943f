import { Kind } from '../lists/list.js';
import { readPositions } from '../lists/queries.js';
import type { Sql } from '../sql/pool.js';

export interface Relationship {
  following: boolean;
  followedBy: boolean;
}

const KINDS = [Kind.friends, Kind.followers];

/** How `source` stands to each target, in order. */
export async function readRelationships(
  sql: Sql,
  source: bigint,
  targets: readonly bigint[],
): Promise<Relationship[]> {
  const positions = await readPositions(
    sql,
    targets.flatMap((id) => KINDS.map((kind) => ({ kind, owner: source, id }))),
  );
  return targets.map((_, index) => {
    const has = (kind: (typeof KINDS)[number]): boolean =>
      positions[index * KINDS.length + KINDS.indexOf(kind)] !== undefined;
    return { following: has(Kind.friends), followedBy: has(Kind.followers) };
  });
}
