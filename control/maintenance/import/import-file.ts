import type { SqlPool } from '../../store/sql/pool.js';
import { isFollows } from '../export/data-kind.js';
import { importChannelFollows } from './channels/load.js';
import { withDateOrder } from './date-order.js';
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

/** Checks the whole file, and only then writes it. */
export async function importFile(
  file: ByteSource,
  given: ImportOptions,
  { pool, pullAbove, reactions }: Destination,
  observer: Observer,
): Promise<Result> {
  const { kind } = given;
  if (await isSnapshot(file)) {
    if (isFollows(kind)) return restoreSnapshot(file, pool, observer);
    throw new InputError('the file is a snapshot, which is restored whole: leave out --kind');
  }
  return withDateOrder(file, given, (options) => {
    if (kind === 'posts') return importPosts(file, options, pool, pullAbove, observer);
    if (kind === 'post-reactions') return importReactions(file, options, pool, reactions, observer);
    if (kind === 'channel-follows') return importChannelFollows(file, options, pool, observer);
    if (kind === 'list-members') return importListMembers(file, options, pool, observer);
    return (kind === 'users' ? importUsers : importPairs)(file, options, pool, observer);
  }).catch(async (error: unknown) => {
    if (error instanceof InputError && isFollows(kind)) await refuseEditedSnapshot(file);
    throw error;
  });
}
