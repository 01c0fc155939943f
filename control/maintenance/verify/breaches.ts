import { changeEdges, type Edges } from '../../social/graph/edges.js';
import { PARTED_KINDS, ruleOf } from '../../social/graph/rules.js';
import type { EdgeChange } from '../../store/lists/edges.js';
import { KINDS } from '../../store/lists/kinds.js';
import type { Write } from '../../social/writes/write.js';
import { Kind } from '../../store/lists/list.js';
import { HiddenKind, TimelineKind } from '../../social/posts/post.js';
import type { Sql } from '../../store/sql/pool.js';
import { shownAccountsSql } from '../../social/visibility/accounts.js';
import { scanTable } from '../export/scan.js';
import type { Run } from './run.js';

const BLOCKERS = {
  table: 'lists',
  key: ['owner'],
  columns: ['owner'],
  where: `kind = '${Kind.blocks}'`,
  rowsAtOnce: 200,
};

const holds =
  (kind: string) =>
  (user: string, other: string): string =>
    'EXISTS (SELECT 1 FROM entries f FORCE INDEX (by_id) ' +
    `WHERE f.owner = ${user} AND f.kind = '${kind}' AND f.id = ${other})`;

/** A repost that is hidden would come back when its original's author goes public. */
const reposts = (user: string, other: string): string =>
  'EXISTS (SELECT 1 FROM timelines t FORCE INDEX (by_origin) ' +
  `WHERE t.origin = ${other} AND t.owner = ${user} ` +
  `AND t.kind IN ('${TimelineKind.posts}', '${HiddenKind.posts}'))`;

const TIES = [
  ...PARTED_KINDS.map((kind) => ({ verb: ruleOf(kind).verb, exists: holds(kind.letter) })),
  { verb: 'repost', exists: reposts },
].flatMap(({ verb, exists }) => [
  { verb, byBlocker: true, exists: exists('b.owner', 'b.id') },
  { verb, byBlocker: false, exists: exists('b.id', 'b.owner') },
]);

/** Among the blocks that these users made. One statement, so a block in flight is seen whole. */
async function findBreaches(sql: Sql, blockers: readonly string[]) {
  const ties = TIES.map(({ exists }) => exists);
  const rows = await sql.rows<[string, string, ...unknown[]]>(
    `SELECT b.owner, b.id, ${ties.join()} FROM entries b ` +
      `WHERE b.owner IN (${blockers.join()}) AND b.kind = '${Kind.blocks}' AND (${ties.join(' OR ')}) ` +
      // Two who block each other are reported once.
      'AND NOT EXISTS (SELECT 1 FROM entries a FORCE INDEX (by_id) ' +
      `WHERE a.owner = b.id AND a.kind = '${Kind.blocks}' AND a.id = b.owner AND a.owner < b.owner) ` +
      `AND ${shownAccountsSql('b.owner', 'b.id')}`,
  );
  return rows.map(([source, target, ...found]) => ({
    block: { action: 'create', source: BigInt(source), target: BigInt(target) } as const,
    faults: TIES.filter((_, index) => Number(found[index])).map(({ verb, byBlocker }) => {
      const [user, other] = byBlocker ? [source, target] : [target, source];
      return `user ${user} ${verb}s user ${other} across a block`;
    }),
  }));
}

/** Makes the block again, unless it has been undone. */
function renewBlock(block: EdgeChange): Write<boolean[]> {
  const write = changeEdges(KINDS.blocks, [block]);
  const entry = { kind: Kind.blocks, owner: block.source, id: block.target };
  return {
    ...write,
    apply: (transaction) => (transaction.drafts.holds(entry) ? write.apply(transaction) : []),
  };
}

/** Looks for what a block should have ended. */
export async function checkBreaches(run: Run, edges: Edges): Promise<void> {
  for await (const blockers of scanTable<[string]>(run.pool, BLOCKERS)) {
    run.control.signal.throwIfAborted();
    for (const { block, faults } of await findBreaches(run.pool, blockers.flat())) {
      const mend = () => edges.change(KINDS.blocks, [block], undefined, renewBlock(block));
      await run.found('acrossBlocks', faults, mend);
    }
  }
}
