import type { SqlPool } from '../../store/sql/pool.js';
import { isFollows } from '../export/data-kind.js';
import { importChannelFollows } from './channels/load.js';
import { withDateOrder } from './date-order.js';
import { withFileTexts } from './file-texts.js';
import { InputError } from './input-error.js';
import { importListMembers } from './lists/load.js';
import type { ImportOptions } from './options.js';
import { importPairs } from './pairs/load.js';
import { importPosts } from './posts/load.js';
import { importReactions } from './reactions/load.js';
import type { Observer, Result } from './report.js';
import { isSnapshot, refuseEditedSnapshot } from './snapshot/read.js';
import { restoreSnapshot } from './snapshot/restore.js';
import type { ByteSource } from './text/unpack.js';
import { importUsers } from './users/load.js';

interface Destination {
  pool: SqlPool;
  /** The settings timeline.pullAbove and reactions.kinds. */
  pullAbove: number;
  reactions: readonly string[];
}

function importRows(
  file: ByteSource,
  options: ImportOptions,
  { pool, pullAbove, reactions }: Destination,
  observer: Observer,
): Promise<Result> {
  const { kind } = options;
  if (kind === 'posts') return importPosts(file, options, pool, pullAbove, observer);
  if (kind === 'post-reactions') return importReactions(file, options, pool, reactions, observer);
  if (kind === 'channel-follows') return importChannelFollows(file, options, pool, observer);
  if (kind === 'list-members') return importListMembers(file, options, pool, observer);
  return (kind === 'users' ? importUsers : importPairs)(file, options, pool, observer);
}

/** Checks the whole file, and only then writes it. */
export async function importFile(
  file: ByteSource,
  given: ImportOptions,
  destination: Destination,
  observer: Observer,
): Promise<Result> {
  const { kind, ids } = given;
  const { pool } = destination;
  if (await isSnapshot(file)) {
    if (isFollows(kind)) return restoreSnapshot(file, pool, ids, observer);
    throw new InputError('the file is a snapshot, which is restored whole: leave out --kind');
  }
  return withFileTexts(ids, async (texts) => {
    try {
      const result = await withDateOrder(file, { ...given, texts }, (options) =>
        importRows(file, options, destination, observer),
      );
      await texts?.storeIfLost(pool);
      return result;
    } catch (error) {
      // Some rows may be stored, and a failover is a likely cause. A rerun does this too.
      await texts?.storeIfLost(pool).catch(() => undefined);
      if (!(error instanceof InputError)) throw error;
      if (isFollows(kind)) await refuseEditedSnapshot(file);
      throw texts ? new InputError(await texts.inMessage(pool, error.message)) : error;
    }
  });
}
