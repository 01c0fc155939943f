import { Kind } from '../lists/list.js';
import type { SqlPool } from '../sql/pool.js';
import { readPairs } from './kinds/pairs.js';
import { openRecords, type Records } from './kinds/records.js';
import { readUsers } from './kinds/users.js';
import { addFollows, addToLists, loadEntries, type AddEntries } from './load/entries.js';
import { loadUsers } from './load/users.js';
import type { ImportOptions } from './options.js';
import type { Counts, Observer, Summary } from './report.js';
import { PairSpool } from './spool/pairs.js';
import type { ByteSource } from './text/unpack.js';

function* entriesOf(spool: PairSpool, kind: string, timed: boolean) {
  const now = Date.now();
  for (const { from, to, time } of spool.sorted()) {
    yield { kind, owner: from, id: to, createdMs: timed ? Math.floor(time / 1000) : now };
  }
}

/** Checks the whole file, and only then writes it. */
export async function importFile(
  file: ByteSource,
  options: ImportOptions,
  pool: SqlPool,
  observer: Observer,
): Promise<Summary> {
  async function importPairs(records: Records, list: string, add: AddEntries): Promise<Counts> {
    const spool = new PairSpool();
    try {
      const { rows, selfLoops } = await readPairs(records, options, spool, (checked) => {
        observer.progress({ phase: 'checking', rows: checked });
      });
      const entries = entriesOf(spool, list, records.layout.timeColumn !== undefined);
      const added = await loadEntries(pool, entries, spool.count, add, observer);
      return { rows, added, existing: spool.count - added, self_loops: selfLoops };
    } finally {
      spool.close();
    }
  }

  const { kind } = options;
  const records = await openRecords(file, options);
  let counts: Counts;
  if (kind.type === 'users') counts = await loadUsers(pool, readUsers(records, options), observer);
  else if (kind.type === 'list') counts = await importPairs(records, kind.name, addToLists);
  else counts = await importPairs(records, Kind.friends, addFollows);
  const name = kind.type === 'list' ? `list:${kind.name}` : kind.type;
  return { kind: name, ...counts, read_as: records.reading };
}
