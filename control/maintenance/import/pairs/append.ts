// The bulk form of an edge's write: it only appends, and keeps no object for an entry.
import { slices } from '../../../base/concurrency/batcher.js';
import { appendToLog, readLogMarks, type ListChange } from '../../../store/log/log.js';
import { KINDS, type KindRow } from '../../../store/lists/kinds.js';
import { Kind } from '../../../store/lists/list.js';
import { readSummaries } from '../../../store/lists/queries.js';
import {
  dropUnwritten,
  inLockOrder,
  insertEntries,
  takeLocks,
  writeSummaries,
} from '../../../store/lists/store.js';
import { mayBeDuplicate } from '../../../store/sql/failures.js';
import type { Sql, SqlPool } from '../../../store/sql/pool.js';
import { sharesOf, type Chunk } from './chunk.js';
import { entryRows, growthsOf } from './growth.js';
import { endRequests } from './requests.js';
import { judge, Verdict } from './verdicts.js';

/** Every consumer of the log holds a whole entry in memory. */
const FACTS_PER_ENTRY = 10_000;

interface Care {
  lockFirst: boolean;
  probes: boolean;
}

class Overtaken extends Error {}

/**
 * Without `lockFirst`, a list's row is locked by the statement that updates it, which saves a visit.
 * Every change to a list moves the log, so what was read holds if the log has stood still.
 */
async function append(sql: Sql, kind: KindRow, chunk: Chunk, { lockFirst, probes }: Care) {
  // The two sides of an edge commit together, so the first answers for both.
  const own = sharesOf(kind.letter, chunk.from, chunk.to);
  const opposite = kind.opposite && KINDS[kind.opposite].letter;
  const lists = own.concat(opposite ? sharesOf(opposite, chunk.to, chunk.from) : []);
  lists.sort(inLockOrder);
  if (lockFirst) await takeLocks(sql, lists);
  const { seq } = await readLogMarks(sql);
  const summaries = await readSummaries(sql, lists);

  const filled = lists.filter(
    (list, index) => probes && list.kind === kind.letter && summaries[index]?.count,
  );
  const verdicts = await judge(sql, kind, chunk, own, filled);
  const count = (wanted: number) => verdicts.reduce((sum, one) => sum + Number(one === wanted), 0);
  const counts = {
    added: count(Verdict.add),
    blocked: count(Verdict.blocked),
    withheld: count(Verdict.withheld),
  };

  const growths = growthsOf(lists, summaries, verdicts);
  await writeSummaries(sql, growths, ({ list }) => list);
  const unwritten = lists.filter((_, index) => summaries[index]?.version === 0);
  if (lockFirst) await dropUnwritten(sql, unwritten);
  const head = await readLogMarks(sql);
  if (!lockFirst && head.seq !== seq) throw new Overtaken();
  if (growths.length === 0) return { ...counts, seq: head.seq };

  const total = counts.added * (opposite ? 2 : 1);
  await insertEntries(sql, total, () => entryRows(growths, chunk, verdicts));
  const followers = growths.flatMap(({ list }) => (list.kind === Kind.followers ? list : []));
  const requests = await endRequests(sql, chunk, verdicts, followers);
  const changes = growths.map(({ list, summary }): ListChange => [
    list.kind,
    String(list.owner),
    summary.version,
  ]);
  const [imported, ...further] = slices(requests.facts, FACTS_PER_ENTRY);
  let entry = await appendToLog(sql, { lists: changes.concat(requests.lists), imported });
  for (const facts of further) entry = await appendToLog(sql, { lists: [], imported: facts });
  return { ...counts, seq: entry.seq, entry, furtherEntries: further.length };
}

/** Commits one file's chunks. Each tries the cheap way first, and is undone if that does not hold. */
export class Appender {
  /** Until a row turns out to be stored already, the unique key stands in for a probe of each. */
  private probes = false;

  constructor(
    private readonly pool: SqlPool,
    private readonly kind: KindRow,
  ) {}

  /** `alone` says that no other writer has been seen of late. */
  async commit(chunk: Chunk, alone: boolean) {
    for (let lockFirst = !alone; ;) {
      const care = { lockFirst, probes: this.probes };
      try {
        return await this.pool.transaction((sql) => append(sql, this.kind, chunk, care));
      } catch (error) {
        if (error instanceof Overtaken) lockFirst = true;
        else if (mayBeDuplicate(error) && !this.probes) this.probes = true;
        else throw error;
      }
    }
  }
}
