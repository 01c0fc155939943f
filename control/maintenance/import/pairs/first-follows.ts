// The two sides of a follow must show together. In the live tables, every chunk therefore visits
// lists all over the graph, and a row costs more the larger the graph is. A stack's first follows go
// into copies instead, one whole list after another, and are swapped in at the end.
import { Kind, MAX_ID } from '../../../store/lists/list.js';
import { readSummaries } from '../../../store/lists/queries.js';
import { insertEntries, writeSummaries } from '../../../store/lists/store.js';
import { readLogMarks } from '../../../store/log/log.js';
import { isDenied } from '../../../store/sql/failures.js';
import type { Sql, SqlPool } from '../../../store/sql/pool.js';
import type { Counts, Observer } from '../report.js';
import { isWrittenSince } from '../running.js';
import { PairSpool } from '../spool.js';
import { FIRST_FOLLOWS, isGone, isOfFollows, listAlive } from '../staging/runs.js';
import { Staging } from '../staging/staging.js';
import { sharesOf, take, type Chunk } from './chunk.js';
import { entryRows, growthsOf } from './growth.js';
import { judgeRepeats } from './verdicts.js';

/** In the order of the tables' keys. A sorted pair's `from` is its owner, doubled, plus its side. */
const SIDES = [Kind.followers, Kind.friends];
const ENTRIES_PER_PIECE = 100_000;
const LISTS_COPIED_AT_ONCE = 10_000;

/** Every change to a list or a post adds to the log. */
const TABLES = { filled: ['entries', 'lists'], ofOneRow: ['log_head'], gated: ['change_log'] };
/** With no row in these, no block, request, suspension or notification bears on a follow. */
const EMPTY = ['entries', 'hidden_entries', 'withheld_accounts', 'posts'];
/** They would go with their tables. */
const TRIGGERS =
  'information_schema.triggers WHERE trigger_schema = DATABASE() ' +
  "AND event_object_table IN ('entries', 'lists', 'log_head')";

class Overtaken extends Error {}

async function mayStage(sql: Sql): Promise<boolean> {
  for (const from of [...EMPTY, TRIGGERS])
    if ((await sql.rows(`SELECT 1 FROM ${from} LIMIT 1`)).length > 0) return false;
  // Staging would end a restore.
  for (const run of await listAlive(sql)) if (!(await isOfFollows(sql, run))) return false;
  return true;
}

/** Lists that are empty may still have a version, and positions that are used up. */
async function copyLists(pool: SqlPool, staging: Staging): Promise<void> {
  const copy = staging.copyOf('lists') as string;
  for (let after = -MAX_ID - 1n; after < MAX_ID;) {
    const rest = `FROM lists WHERE owner > ${after}`;
    const [[last = MAX_ID] = []] = await pool.rows<[string]>(
      `SELECT owner ${rest} ORDER BY owner LIMIT ${LISTS_COPIED_AT_ONCE}, 1`,
    );
    await staging.advance(async (sql) => {
      await sql.run(`INSERT INTO ${copy} SELECT * ${rest} AND owner <= ${last}`);
      return { step: 0, place: BigInt(last) };
    });
    after = BigInt(last);
  }
}

/** Gives the number of entries that it added. */
async function appendPiece(sql: Sql, piece: Chunk): Promise<number> {
  const lists = sharesOf('', piece.from, piece.to);
  for (const list of lists) {
    list.kind = SIDES[Number(list.owner & 1n)] as string;
    list.owner >>= 1n;
  }
  const summaries = await readSummaries(sql, lists);
  const filled = lists.filter((_, index) => summaries[index]?.count);
  const verdicts = await judgeRepeats(sql, piece, lists, filled);
  const growths = growthsOf(lists, summaries, verdicts);
  const added = growths.reduce((sum, one) => sum + one.summary.next - one.firstPosition, 0);
  await writeSummaries(sql, growths, ({ list }) => list);
  await insertEntries(sql, added, () => entryRows(growths, piece, verdicts));
  return added;
}

/** Gives the number of entries that it added. */
async function swapIn(
  pool: SqlPool,
  entries: PairSpool,
  fixedMs: number | undefined,
  report: (done: number) => void,
): Promise<number> {
  const { seq, history } = await readLogMarks(pool);
  if (!(await mayStage(pool))) throw new Overtaken();
  async function mustBeUntouched(sql: Sql): Promise<void> {
    // Another run's swap leaves no entry in the log.
    const isSwapped = (await readLogMarks(sql)).history !== history;
    if (isSwapped || (await isWrittenSince(sql, seq))) throw new Overtaken();
  }
  const staging = new Staging(pool, { ...TABLES, mustBeUntouched });
  try {
    await staging.open(FIRST_FOLLOWS);
    await copyLists(pool, staging);
    const sorted = entries.sorted();
    let [done, added] = [0, 0];
    while (done < entries.count) {
      const piece = take(sorted, Math.min(ENTRIES_PER_PIECE, entries.count - done), fixedMs);
      const [before, place] = [added, BigInt((done += piece.from.length))];
      await mustBeUntouched(pool);
      await staging.advance(async (sql) => {
        added = before + (await appendPiece(staging.redirect(sql), piece));
        return { step: 1, place };
      });
      report(done);
    }
    await staging.closeGates();
    await staging.swap();
    return added;
  } finally {
    // If this fails, `AbandonedRestores` does it.
    await staging.close({ keep: false }).catch(() => undefined);
  }
}

/** Undefined, with nothing changed, unless the stack has only users, and nobody writes to it meanwhile. */
export async function loadFirstFollows(
  pool: SqlPool,
  follows: PairSpool,
  fixedMs: number | undefined,
  observer: Observer,
): Promise<Pick<Counts, 'added' | 'existing' | 'blocked'> | undefined> {
  if (!(await mayStage(pool))) return undefined;
  const report = (done: number) =>
    observer.progress({ phase: 'loading', done: Math.floor(done / 2), total: follows.count });
  const entries = new PairSpool(undefined, 'owner');
  try {
    report(0);
    for (const { from, to, time } of follows.sorted()) {
      entries.add(2n * to, from, time);
      entries.add(2n * from + 1n, to, time);
    }
    const added = (await swapIn(pool, entries, fixedMs, report)) / 2;
    return { added, existing: follows.count - added, blocked: 0 };
  } catch (error) {
    if (error instanceof Overtaken || isGone(error) || isDenied(error)) return undefined;
    throw error;
  } finally {
    entries.close();
  }
}
