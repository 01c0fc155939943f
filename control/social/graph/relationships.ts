import { Kind, type EntryRef } from '../../store/lists/list.js';
import { readPositions } from '../../store/lists/queries.js';
import type { Sql } from '../../store/sql/pool.js';

/** Present while a block stands between the two, whoever made it. */
export const barEntry = (source: bigint, target: bigint): EntryRef => ({
  kind: Kind.bars,
  owner: source,
  id: target,
});

const entriesBetween = (source: bigint, target: bigint) =>
  ({
    following: { kind: Kind.friends, owner: source, id: target },
    followed_by: { kind: Kind.followers, owner: source, id: target },
    following_requested: { kind: Kind['outgoing-requests'], owner: source, id: target },
    following_received: { kind: Kind['incoming-requests'], owner: source, id: target },
    blocking: { kind: Kind.blocks, owner: source, id: target },
    muting: { kind: Kind.mutes, owner: source, id: target },
  }) satisfies Record<string, EntryRef>;

export type Connection = keyof ReturnType<typeof entriesBetween>;

/** How `source` stands to each target, in order. */
export async function readConnections(
  sql: Sql,
  source: bigint,
  targets: readonly bigint[],
): Promise<Connection[][]> {
  const asked = targets.map((target) => entriesBetween(source, target));
  const positions = await readPositions(sql, asked.flatMap(Object.values) as EntryRef[]);
  let next = 0;
  return asked.map((entries) =>
    (Object.keys(entries) as Connection[]).filter(() => positions[next++] !== undefined),
  );
}
