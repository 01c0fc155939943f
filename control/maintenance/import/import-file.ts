import type { SqlPool } from '../../store/sql/pool.js';
import { isFollows } from '../export/data-kind.js';
import { openRecords } from './columns/records.js';
import { withDateOrder } from './date-order.js';
import { InputError } from './input-error.js';
import type { ImportOptions } from './options.js';
import { importPairs } from './pairs/load.js';
import { importPosts } from './posts/load.js';
import { summarize, type Observer, type Result } from './report.js';
import { isSnapshot, refuseEditedSnapshot } from './snapshot/read.js';
import { restoreSnapshot } from './snapshot/restore.js';
import type { ByteSource } from './text/unpack.js';
import { loadUsers } from './users/load.js';
import { readUsers } from './users/read.js';

/** Checks the whole file, and only then writes it. `pullAbove` is the setting timeline.pullAbove. */
export async function importFile(
  file: ByteSource,
  given: ImportOptions,
  { pool, pullAbove }: { pool: SqlPool; pullAbove: number },
  observer: Observer,
): Promise<Result> {
  const { kind } = given;
  if (await isSnapshot(file)) {
    if (isFollows(kind)) return restoreSnapshot(file, pool, observer);
    throw new InputError('the file is a snapshot, which is restored whole: leave out --kind');
  }
  return withDateOrder(file, given, async (options) => {
    if (kind === 'posts') return importPosts(file, options, pool, pullAbove, observer);
    if (kind !== 'users') return importPairs(file, options, pool, observer);
    const records = await openRecords(file, options);
    return summarize(kind, records, await loadUsers(pool, readUsers(records), observer));
  }).catch(async (error: unknown) => {
    if (error instanceof InputError && isFollows(kind)) await refuseEditedSnapshot(file);
    throw error;
  });
}
