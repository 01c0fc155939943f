import { createHash } from 'node:crypto';
import { DAY_MS } from '../../base/concurrency/time.js';
import { RANGES_PER_STATEMENT } from '../../store/lists/queries.js';
import { readInSlices, runLater } from '../../store/sql/connection/pipeline.js';
import type { Sql } from '../../store/sql/pool.js';
import type { PostContent } from './post.js';

const KEPT_MS = DAY_MS;

/** A user's key, and what was asked with it. Both are hashes, in hex. */
export interface KeyedRequest {
  owner: bigint;
  key: string;
  request: string;
}

export interface KeyUse extends KeyedRequest {
  postId: bigint;
}

const hash = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 32);

/** `asked` is any JSON value. */
export const keyedAs = (key: string, owner: bigint, asked: unknown): KeyedRequest => ({
  owner,
  key: hash(key),
  request: hash(JSON.stringify(asked)),
});

export function keyedRequest(key: string, content: PostContent, pastMs?: number): KeyedRequest {
  const { author, text, data, externalId, replyTo, channels, channelsOnly } = content;
  const asked = [text, data, externalId?.toString(), replyTo?.toString()];
  if (channels ?? channelsOnly) asked.push(JSON.stringify([channels, channelsOnly]));
  if (pastMs !== undefined) asked.push(String(pastMs));
  return keyedAs(key, author, asked);
}

export const keyUseName = ({ owner, key }: KeyedRequest): string => `${owner}:${key}`;

export async function readKeyUses(sql: Sql, wanted: readonly KeyedRequest[]): Promise<KeyUse[]> {
  const uses: KeyUse[] = [];
  await readInSlices(sql, wanted, RANGES_PER_STATEMENT, async (slice) => {
    const rows = await sql.rows<[string, Buffer, Buffer, string]>(
      'SELECT owner, key_hash, request_hash, post_id FROM idempotency_keys ' +
        'FORCE INDEX (PRIMARY) WHERE ' +
        slice.map(({ owner, key }) => `owner = ${owner} AND key_hash = x'${key}'`).join(' OR '),
    );
    for (const [owner, key, request, postId] of rows) {
      uses.push({
        owner: BigInt(owner),
        key: key.toString('hex'),
        request: request.toString('hex'),
        postId: BigInt(postId),
      });
    }
  });
  return uses;
}

export async function saveKeyUses(sql: Sql, uses: readonly KeyUse[]): Promise<void> {
  if (uses.length === 0) return;
  const now = Date.now();
  const rows = uses.map(
    (use) => `(${use.owner},x'${use.key}',x'${use.request}',${use.postId},${now})`,
  );
  await runLater(
    sql,
    'INSERT INTO idempotency_keys (owner, key_hash, request_hash, post_id, created_ms) ' +
      `VALUES ${rows.join()}`,
  );
}

export async function pruneKeyUses(sql: Sql): Promise<void> {
  await sql.run(
    'DELETE FROM idempotency_keys WHERE created_ms < ? ORDER BY created_ms LIMIT 20000',
    [Date.now() - KEPT_MS],
  );
}
