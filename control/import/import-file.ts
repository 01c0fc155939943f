import type { SqlPool } from '../sql/pool.js';
import { readPairs } from './kinds/pairs.js';
import { openRecords, type Records } from './kinds/records.js';
import { readUsers } from './kinds/users.js';
import { addFollows, addToLists, loadPairs, type AddPairs } from './load/pairs.js';
import { loadUsers } from './load/users.js';
import type { ImportOptions } from './options.js';
import type { Counts, Observer, Summary } from './report.js';
import { PairSpool, type Pair } from './spool/pairs.js';
import type { ByteSource } from './text/unpack.js';

/** Checks the whole file, and only then writes it. */
export async function importFile(
  file: ByteSource,
  options: ImportOptions,
  pool: SqlPool,
  observer: Observer,
): Promise<Summary> {
  async function importPairs(records: Records, add: AddPairs): Promise<Counts> {
    const spool = new PairSpool();
    try {
      const { rows, selfLoops } = await readPairs(records, options, spool, (checked) => {
        observer.progress({ phase: 'checking', rows: checked });
      });
      const now = Date.now();
      const timed = records.layout.timeColumn !== undefined;
      const createdMs = ({ time }: Pair) => (timed ? Math.floor(time / 1000) : now);
      const added = await loadPairs(pool, spool, (pairs) => add(pairs, createdMs), observer);
      return { rows, added, existing: spool.count - added, self_loops: selfLoops };
    } finally {
      spool.close();
    }
  }

  const { kind } = options;
  const records = await openRecords(file, options);
  const counts =
    kind.type === 'users'
      ? await loadUsers(pool, readUsers(records, options), observer)
      : await importPairs(records, kind.type === 'list' ? addToLists(kind.name) : addFollows);
  const name = kind.type === 'list' ? `list:${kind.name}` : kind.type;
  return { kind: name, ...counts, read_as: records.reading };
}
