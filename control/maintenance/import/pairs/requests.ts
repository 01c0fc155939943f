// What a bulk import of follows owes to protected accounts.
import { REQUESTS } from '../../../social/graph/follows.js';
import { readProtected } from '../../../social/users/protection.js';
import { applyEdge, sidesOf, type EdgeChange } from '../../../store/lists/edges.js';
import { Kind } from '../../../store/lists/list.js';
import { lockLists, saveLists } from '../../../store/lists/store.js';
import { isEdgeFact, type Fact } from '../../../store/log/facts.js';
import type { ListChange } from '../../../store/log/log.js';
import type { Sql } from '../../../store/sql/pool.js';
import { eachRow, type Chunk, type Share } from './chunk.js';
import { eachStored, filledOfKind, Verdict } from './verdicts.js';

/**
 * Ends the requests of the follows that are added, and gives the facts that bear on notifications.
 * `followers` are the lists of followers that grow. Their locks hold requests and protection still.
 */
export async function endRequests(
  sql: Sql,
  chunk: Chunk,
  verdicts: Uint8Array,
  followers: readonly Share[],
): Promise<{ lists: ListChange[]; facts: Fact[] }> {
  const ended: EdgeChange[] = [];
  await eachStored(sql, await filledOfKind(sql, followers, Kind['incoming-requests']), (row) => {
    if (verdicts[row] !== Verdict.add) return;
    const [source, target] = [chunk.from[row] as bigint, chunk.to[row] as bigint];
    ended.push({ action: 'destroy', source, target });
  });
  const drafts = await lockLists(sql, { probes: ended.flatMap((edge) => sidesOf(REQUESTS, edge)) });
  for (const edge of ended) applyEdge(drafts, REQUESTS, edge, 0);
  await saveLists(sql, drafts.all);

  const closed = await readProtected(
    sql,
    followers.map(({ owner }) => owner),
  );
  for (const share of followers.filter(({ owner }) => closed.has(owner))) {
    eachRow(share, (row, follower) => {
      if (verdicts[row] === Verdict.add)
        drafts.record(['follow', String(follower), String(share.owner)]);
    });
  }
  return {
    lists: drafts.changed.map(({ change }) => change),
    facts: drafts.facts.filter(isEdgeFact),
  };
}
