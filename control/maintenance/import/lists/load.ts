import { slices } from '../../../base/concurrency/batcher.js';
import { listOf, MOST_MEMBERS, selectLists } from '../../../social/curated/store.js';
import { membersOf } from '../../../social/curated/writes.js';
import { commitImported } from '../../../social/writes/commit.js';
import type { Write } from '../../../social/writes/write.js';
import { applyEdge, sidesOf, type EdgeChange } from '../../../store/lists/edges.js';
import { KINDS } from '../../../store/lists/kinds.js';
import { readWithheld } from '../../../store/lists/withheld.js';
import type { SqlPool } from '../../../store/sql/pool.js';
import { openRecords } from '../columns/records.js';
import type { ImportOptions } from '../options.js';
import { spoolFor } from '../pairs/read.js';
import { summarize, type Observer, type Summary } from '../report.js';
import { loadRows, type Dated } from '../row-load.js';
import { RowSpool } from '../row-spool.js';
import type { ByteSource } from '../text/unpack.js';
import { findLists, type Found } from './find.js';
import { readMembers, type MemberRow } from './read.js';

const MEMBERS = KINDS['list-members'];
/** Every writer waits for a transaction, and each new list is six statements. */
const FOUND_AT_ONCE = 200;

interface Enlisting extends EdgeChange {
  row: MemberRow;
}

type Counts = Record<'added' | 'withheld' | 'over_limit' | 'private_members', number>;

/** Adds to `before` what became of each. All is decided under the log's lock. */
function addMembers(edges: readonly Enlisting[], before: Counts): Write<Counts> {
  let withheld = new Set<bigint>();
  let isPublic = new Map<bigint, boolean>();
  return {
    probes: edges.flatMap((edge) => sidesOf(MEMBERS, edge)),
    authors: [],
    async prepare(sql) {
      withheld = await readWithheld(
        sql,
        edges.flatMap(({ row, target }) => [row.owner, target]),
      );
      const ids = [0n, ...new Set(edges.map(({ source }) => source))];
      const lists = (await selectLists(sql, `WHERE id IN (${ids.join()})`)).map(listOf);
      isPublic = new Map(lists.map((list) => [list.id, list.isPublic]));
    },
    apply({ drafts }) {
      if (edges.some(({ source }) => !isPublic.has(source))) {
        throw new Error('a list of the file was destroyed meanwhile');
      }
      const counts = { ...before };
      const now = Date.now();
      for (const edge of edges) {
        const { source, target, row } = edge;
        const members = drafts.list(membersOf(source));
        if (withheld.has(row.owner) || withheld.has(target)) counts.withheld++;
        else if (members.has(target)) continue;
        else if (row.isPublic === false && isPublic.get(source)) counts.private_members++;
        else if (members.summary.count >= MOST_MEMBERS) counts.over_limit++;
        else if (applyEdge(drafts, MEMBERS, edge, now)) counts.added++;
      }
      return counts;
    },
  };
}

/** The lists are made ahead of the transaction, which locks their members before the log. */
async function commitChunk(pool: SqlPool, rows: readonly Dated<MemberRow>[]) {
  const lists: Found[] = [];
  let furtherEntries = 0;
  for (const slice of slices(rows, FOUND_AT_ONCE)) {
    const { found, made } = await pool.transaction((sql) => findLists(sql, slice));
    lists.push(...found);
    furtherEntries += made;
  }
  const counts = { added: 0, withheld: 0, over_limit: 0, private_members: 0 };
  const edges: Enlisting[] = [];
  rows.forEach((row, index) => {
    const [list, { member, createdMs }] = [lists[index] as Found, row];
    if (typeof list === 'string') counts[list]++;
    else if (member === undefined) counts.added += Number(list.isNew);
    else edges.push({ action: 'create', source: list.id, target: member, createdMs, row });
  });
  const { value, ...commit } = await commitImported(pool, addMembers(edges, counts));
  return { ...value, ...commit, furtherEntries };
}

export async function importListMembers(
  file: ByteSource,
  options: ImportOptions,
  pool: SqlPool,
  observer: Observer,
): Promise<Summary> {
  const records = await openRecords(file, options);
  const { usual, over_limit, private_members } = await loadRows(records, observer, {
    batches: readMembers(records, options),
    spool: new RowSpool<MemberRow>(spoolFor(records)),
    beforeLoading: (rows) => options.texts?.settle(pool, rows, observer),
    commit: (rows) => commitChunk(pool, rows),
  });
  const skipped = {
    ...(over_limit && { over_limit }),
    ...(private_members && { private_members }),
  };
  return summarize(options.kind, records, { ...usual, ...skipped });
}
