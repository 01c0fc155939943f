import { nameOf } from '../export/data-kind.js';
import { KINDS } from '../../store/lists/kinds.js';
import { Kind } from '../../store/lists/list.js';
import type { SqlPool } from '../../store/sql/pool.js';
import { withDateOrder } from './date-order.js';
import { InputError } from './input-error.js';
import { countOf } from './columns/hidden.js';
import { readPairs, spoolFor } from './pairs/read.js';
import { openRecords, type Records } from './columns/records.js';
import { readUsers } from './users/read.js';
import { appendTo } from './pairs/append.js';
import { Pace } from './pace.js';
import { changeWith, loadPairs } from './pairs/load.js';
import { loadUsers } from './users/load.js';
import type { ImportOptions } from './options.js';
import { importPosts } from './posts/import-posts.js';
import type { Counts, Observer, Restored, Summary } from './report.js';
import { isSnapshot, refuseEditedSnapshot } from './snapshot/read.js';
import { restoreSnapshot } from './snapshot/restore.js';
import type { ByteSource } from './text/unpack.js';

export interface Destination {
  pool: SqlPool;
  /** The setting timeline.pullAbove. */
  pullAbove: number;
}

/** In pairs. A block touches eight lists. */
const LARGEST_CHUNK = { appended: 400_000, mutes: 30_000, blocks: 5000 };

function writerOf({ kind }: ImportOptions, pool: SqlPool) {
  if (kind.type === 'blocks' || kind.type === 'mutes') {
    const write = changeWith(pool, KINDS[kind.type]);
    return { write, pace: new Pace(LARGEST_CHUNK[kind.type]) };
  }
  const write = appendTo(pool, kind.type === 'list' ? kind.name : Kind.friends);
  return { write, pace: new Pace(LARGEST_CHUNK.appended) };
}

async function importPairs(
  records: Records,
  options: ImportOptions,
  pool: SqlPool,
  observer: Observer,
): Promise<Counts> {
  const spool = spoolFor(records);
  try {
    const { rows, selfLoops } = await readPairs(records, options, spool, (checked) => {
      observer.progress({ phase: 'checking', rows: checked });
    });
    const plan = { timed: records.layout.timeColumn !== undefined, ...writerOf(options, pool) };
    const { added, blocked, withheld } = await loadPairs(spool, plan, observer);
    const existing = spool.count - added - blocked - withheld;
    const counts = { rows, added, existing, self_loops: selfLoops, ...(withheld && { withheld }) };
    return options.kind.type === 'follows' ? { ...counts, blocked } : counts;
  } finally {
    spool.close();
  }
}

async function importRows(
  file: ByteSource,
  options: ImportOptions,
  { pool, pullAbove }: Destination,
  observer: Observer,
): Promise<Summary> {
  const { kind } = options;
  if (kind.type === 'posts') return importPosts(file, options, pool, pullAbove, observer);
  const records = await openRecords(file, options);
  const counts = await (kind.type === 'users'
    ? loadUsers(pool, readUsers(records), observer)
    : importPairs(records, options, pool, observer));
  const { skipped, reading } = records;
  const rows = counts.rows + countOf(skipped);
  return { kind: nameOf(kind), ...counts, rows, ...skipped, read_as: reading };
}

/** Checks the whole file, and only then writes it. */
export async function importFile(
  file: ByteSource,
  options: ImportOptions,
  destination: Destination,
  observer: Observer,
): Promise<Summary | Restored> {
  const { kind } = options;
  if (await isSnapshot(file)) {
    if (kind.type === 'follows') return restoreSnapshot(file, destination.pool, observer);
    throw new InputError('the file is a snapshot, which is restored whole: leave out --kind');
  }
  return withDateOrder(file, options, (settled) =>
    importRows(file, settled, destination, observer),
  ).catch(async (error: unknown) => {
    if (error instanceof InputError && kind.type === 'follows') await refuseEditedSnapshot(file);
    throw error;
  });
}
