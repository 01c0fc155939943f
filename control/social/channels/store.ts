import { slices } from '../../base/concurrency/batcher.js';
import { ApiError, forbidden, notFound } from '../../base/errors.js';
import { Kind, type EntryRef } from '../../store/lists/list.js';
import { IDS_PER_STATEMENT } from '../../store/sql/limits.js';
import { readInSlices, runLater } from '../../store/sql/connection/pipeline.js';
import type { Sql } from '../../store/sql/pool.js';
import { Barrier } from '../visibility/barriers.js';
import { channelId } from './names.js';

/** It changes only under the log's lock. */
export interface Channel {
  name: string;
  closed: boolean;
}

export const noSuchChannel = (name: string): ApiError => notFound(`There is no channel ${name}.`);

export const closedToOutsiders = (name: string): ApiError =>
  forbidden(`The channel ${name} is closed: it is for its followers alone.`, Barrier.closed);

export const nameClash = (name: string): ApiError =>
  new ApiError(409, 120, `The name ${name} cannot be used: another channel's has the same hash.`);

/** Present while the user follows the channel of this id. */
export const membership = (channel: bigint, user: bigint): EntryRef => ({
  kind: Kind['channel-followers'],
  owner: channel,
  id: user,
});

export async function readChannels(sql: Sql, ids: Iterable<bigint>): Promise<Map<bigint, Channel>> {
  const channels = new Map<bigint, Channel>();
  await readInSlices(sql, [...new Set(ids)], IDS_PER_STATEMENT, async (slice) => {
    const rows = await sql.rows<[string, string, number]>(
      `SELECT id, name, closed FROM channels WHERE id IN (${slice.join()})`,
    );
    for (const [id, name, closed] of rows) channels.set(BigInt(id), { name, closed: closed === 1 });
  });
  return channels;
}

export async function saveChannels(sql: Sql, channels: readonly Channel[]): Promise<void> {
  for (const slice of slices(channels, 5000)) {
    await runLater(
      sql,
      'INSERT INTO channels (id, name, closed) VALUES ? ON DUPLICATE KEY UPDATE closed = VALUES(closed)',
      [slice.map(({ name, closed }) => [String(channelId(name)), name, closed])],
    );
  }
}
