// Writes to the edges of any kind, under that kind's rule.
import { forbidden } from '../../base/errors.js';
import type { Drafts } from '../../store/lists/draft.js';
import { applyEdge, sidesOf, type Edge, type EdgeChange } from '../../store/lists/edges.js';
import type { KindRow } from '../../store/lists/kinds.js';
import type { ListRef } from '../../store/lists/list.js';
import type { Sql, SqlPool } from '../../store/sql/pool.js';
import type { Asker } from '../writes/asker.js';
import { commitImported } from '../writes/commit.js';
import type { Transaction, Write } from '../writes/write.js';
import type { Writer } from '../writes/writer.js';
import { barEntry } from './relationships.js';
import { ruleOf } from './rules.js';

const isCreation = ({ action }: EdgeChange): boolean => action === 'create';

/** A target with no side in the edge has its own list locked, only to hold off a suspension. */
const targetLocks = (kind: KindRow, edges: readonly Edge[]): ListRef[] =>
  kind.idsAreUsers && !kind.opposite
    ? edges.map(({ target }) => ({ kind: kind.letter, owner: target }))
    : [];

const isBarred = (drafts: Drafts, kind: KindRow, { source, target }: Edge): boolean =>
  ruleOf(kind).partedByBlock === true && drafts.holds(barEntry(source, target));

/** Applies all the changes in order, or none. Gives whether each changed anything. */
export function changeEdges(kind: KindRow, changes: readonly EdgeChange[]): Write<boolean[]> {
  const rule = ruleOf(kind);
  const creations = changes.filter(isCreation);
  const probes = changes
    .flatMap((edge) => sidesOf(kind, edge))
    .concat(rule.probes ? changes.flatMap(rule.probes) : []);
  const locks = targetLocks(kind, changes);
  return {
    probes,
    locks,
    peeks: rule.partedByBlock
      ? creations.map(({ source, target }) => barEntry(source, target))
      : [],
    defers: rule.accompany !== undefined,
    apply(transaction) {
      const { drafts } = transaction;
      drafts.refuseWithheld(probes);
      drafts.refuseWithheld(locks);
      for (const edge of creations) {
        const { source, target } = edge;
        if (rule.selfCode && source === target) {
          throw forbidden(`User ${source} cannot ${rule.verb} themselves.`, rule.selfCode);
        }
        if (isBarred(drafts, kind, edge)) {
          throw forbidden(`A block stands between users ${source} and ${target}.`, 162);
        }
      }
      const now = Date.now();
      return changes.map((change) => {
        rule.accompany?.(transaction, change, now);
        return applyEdge(drafts, kind, change, now);
      });
    },
  };
}

export class Edges {
  constructor(
    private readonly reads: Sql,
    private readonly writer: Writer,
  ) {}

  /** Resolves once every later read sees the changes. Gives whether each changed anything. */
  async change(
    kind: KindRow,
    changes: readonly EdgeChange[],
    asker?: Asker,
    write = changeEdges(kind, changes),
  ): Promise<boolean[]> {
    const { clearWay } = ruleOf(kind);
    if (clearWay) {
      await clearWay(this.reads, changes.filter(isCreation), (piece) =>
        this.writer.submit(piece, asker),
      );
    }
    return this.writer.submit(write, asker);
  }
}

/** Makes edges as the API would, but counts those that it would refuse, and goes on. */
export async function importEdges(pool: SqlPool, kind: KindRow, edges: readonly EdgeChange[]) {
  const { clearWay } = ruleOf(kind);
  await clearWay?.(pool, edges, async (piece) => (await commitImported(pool, piece)).value);
  const apply = (transaction: Transaction) => {
    const { drafts } = transaction;
    const isActive = (list: ListRef): boolean => !drafts.list(list).summary.withheld;
    const active = edges.filter((edge) =>
      [...sidesOf(kind, edge), ...targetLocks(kind, [edge])].every(isActive),
    );
    const allowed = active.filter((edge) => !isBarred(drafts, kind, edge));
    return {
      added: changeEdges(kind, allowed).apply(transaction).filter(Boolean).length,
      blocked: active.length - allowed.length,
      withheld: edges.length - active.length,
    };
  };
  const { value, ...commit } = await commitImported(pool, { ...changeEdges(kind, edges), apply });
  return { ...value, ...commit };
}
