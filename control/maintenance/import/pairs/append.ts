// The bulk form of changes/commit.ts: it only appends, and keeps no object for an entry.
import { appendToLog, readLogMarks, type ListChange } from '../../../store/log/log.js';
import { Kind, listValues } from '../../../store/lists/list.js';
import { readSummaries } from '../../../store/lists/queries.js';
import {
  inLockOrder,
  insertEntries,
  takeLocks,
  writeSummaries,
} from '../../../store/lists/store.js';
import type { Summary } from '../../../base/addon.js';
import type { Sql, SqlPool } from '../../../store/sql/pool.js';
import { eachRow, sharesOf, type Chunk, type Share } from './chunk.js';
import type { ChunkResult, WriteChunk } from './load.js';
import { Verdict, Verdicts } from './verdicts.js';

interface Growth {
  list: Share;
  firstPosition: number;
  /** As it will be. */
  summary: Summary;
}

class Overtaken extends Error {}

function grow(list: Share, summary: Summary, verdicts: Uint8Array): Growth | undefined {
  const firstPosition = summary.next;
  eachRow(list, (row) => {
    if (verdicts[row] === Verdict.add) summary.next++;
  });
  if (summary.next === firstPosition) return undefined;
  if (summary.count === 0) summary.oldest = firstPosition;
  summary.count += summary.next - firstPosition;
  summary.newest = summary.next - 1;
  summary.version++;
  return { list, firstPosition, summary };
}

function* entryRows(growths: readonly Growth[], { createdMs }: Chunk, verdicts: Uint8Array) {
  for (const { list, firstPosition } of growths) {
    const key = listValues(list);
    let position = firstPosition;
    for (let at = list.start; at < list.end; at++) {
      const row = list.rows[at] as number;
      if (verdicts[row] !== Verdict.add) continue;
      yield `${key},${position++},${list.ids[row] as bigint},${createdMs[row] as number}`;
    }
  }
}

/**
 * Without `lockFirst`, a list's row is locked by the statement that updates it, which saves a visit.
 * Every change to a list moves the log, so what was read holds if the log has stood still.
 */
async function append(
  sql: Sql,
  kind: string,
  chunk: Chunk,
  lockFirst: boolean,
): Promise<ChunkResult> {
  const follows = kind === Kind.friends;
  // The two sides of a follow commit together, so the friends' side answers for both.
  const own = sharesOf(kind, chunk.from, chunk.to);
  const lists = follows ? own.concat(sharesOf(Kind.followers, chunk.to, chunk.from)) : own;
  lists.sort(inLockOrder);
  if (lockFirst) await takeLocks(sql, lists);
  const { seq } = await readLogMarks(sql);
  const summaries = await readSummaries(sql, lists);

  const verdicts = new Verdicts(sql, chunk.from.length);
  verdicts.markRepeats(own);
  const filled = lists.filter((list, index) => list.kind === kind && summaries[index]?.count);
  await verdicts.markStored(filled, Verdict.existing);
  if (follows) await verdicts.markBlocked(own);
  if (follows) await verdicts.markWithheld(chunk);
  const counts = {
    added: verdicts.count(Verdict.add),
    blocked: verdicts.count(Verdict.blocked),
    withheld: verdicts.count(Verdict.withheld),
  };

  const growths = lists.flatMap(
    (list, index) => grow(list, summaries[index] as Summary, verdicts.byRow) ?? [],
  );
  await writeSummaries(sql, growths, ({ list }) => list);
  const head = await readLogMarks(sql);
  if (!lockFirst && head.seq !== seq) throw new Overtaken();
  if (growths.length === 0) return { ...counts, seq: head.seq };

  const total = counts.added * (follows ? 2 : 1);
  await insertEntries(sql, total, () => entryRows(growths, chunk, verdicts.byRow));
  const entry = await appendToLog(sql, {
    lists: growths.map(({ list, summary }): ListChange => [
      list.kind,
      String(list.owner),
      summary.version,
    ]),
  });
  return { ...counts, seq: entry.seq, entry };
}

/** Adds to lists of one kind. With friends, it adds the followers' side too, and heeds blocks. */
export function appendTo(pool: SqlPool, kind: string): WriteChunk {
  return async (chunk, alone) => {
    try {
      return await pool.transaction((sql) => append(sql, kind, chunk, !alone));
    } catch (error) {
      if (!(error instanceof Overtaken)) throw error;
      return pool.transaction((sql) => append(sql, kind, chunk, true));
    }
  };
}
