// One kind of data as a plain table, under names that import knows.
import { createdMs } from '../../social/posts/post.js';
import type { Sql } from '../../store/sql/pool.js';
import { shownAccountsSql } from '../../social/visibility/accounts.js';
import { listKindOf, type DataKind, type PairKind } from './data-kind.js';
import { followsInOrder, type TimedPair } from './follow-order.js';
import { scanKind, scanTable } from './scan.js';

export type Cell = string | number | null;

export interface Sheet {
  header: string[];
  /** Whether some columns hold what users wrote. */
  holdsText?: boolean;
  batches: AsyncIterable<Cell[][]>;
}

const PAIR_NAMES = {
  follows: ['follower_id', 'followed_id'],
  blocks: ['blocker_id', 'blocked_id'],
  mutes: ['muter_id', 'muted_id'],
  list: ['owner_id', 'id'],
};

const isoTime = (ms: number): string => new Date(ms).toISOString();

async function* pairsByOwner(sql: Sql, kind: PairKind): AsyncGenerator<TimedPair[]> {
  const shown = kind.type === 'list' ? 'TRUE' : shownAccountsSql('e.owner', 'e.id');
  for await (const rows of scanKind(sql, listKindOf(kind), `IF(${shown}, e.created_ms, NULL)`)) {
    yield rows.flatMap(([owner, , id, ms]) => (ms === null ? [] : [[owner, id, Number(ms)]]));
  }
}

async function* pairRows(sql: Sql, kind: PairKind): AsyncGenerator<Cell[][]> {
  let order = 0;
  for await (const pairs of kind.type === 'follows' ? followsInOrder(sql) : pairsByOwner(sql, kind))
    yield pairs.map(([from, to, ms]) => [from, to, isoTime(ms), ++order]);
}

const USER_COLUMNS = ['id', 'screen_name', 'name'];

const userRows = (sql: Sql) =>
  scanTable<Cell[]>(sql, {
    table: 'users',
    key: ['id'],
    columns: USER_COLUMNS,
    where: `screen_name IS NOT NULL AND ${shownAccountsSql('t.id')}`,
  });

const externalIdOf = (id: string) => `(SELECT p.external_id FROM posts p WHERE p.id = ${id})`;

const POST_COLUMNS = {
  skein_id: 'id',
  user_id: 'author',
  external_id: 'external_id',
  reply_to: externalIdOf('t.reply_to'),
  reply_to_skein_id: 'reply_to',
  repost_of: externalIdOf('t.original_id'),
  repost_of_skein_id: 'original_id',
  text: 'text',
  data: 'data',
};

async function* postRows(sql: Sql): AsyncGenerator<Cell[][]> {
  for await (const rows of scanTable<[string, ...Cell[]]>(sql, {
    table: 'posts',
    key: ['id'],
    columns: Object.values(POST_COLUMNS),
    where: `deleted = 0 AND ${shownAccountsSql('t.author')}`,
    rowsAtOnce: 500,
  })) {
    yield rows.map((row) => [isoTime(createdMs(BigInt(row[0]))), ...row]);
  }
}

export function sheetOf(sql: Sql, kind: DataKind): Sheet {
  if (kind.type === 'users')
    return { header: USER_COLUMNS, holdsText: true, batches: userRows(sql) };
  if (kind.type === 'posts') {
    return {
      header: ['created_at', ...Object.keys(POST_COLUMNS)],
      holdsText: true,
      batches: postRows(sql),
    };
  }
  const header = [...PAIR_NAMES[kind.type], 'created_at', 'list_order'];
  return { header, batches: pairRows(sql, kind) };
}
