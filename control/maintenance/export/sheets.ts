// One kind of data as a plain table, under names that import knows.
import { createdMs } from '../../social/posts/post.js';
import { shownAccountsSql } from '../../social/visibility/accounts.js';
import { shownPostSql } from '../../social/visibility/posts.js';
import { KINDS } from '../../store/lists/kinds.js';
import type { Sql } from '../../store/sql/pool.js';
import { scanChannelFollows } from './channels.js';
import { scanMembers } from './curated.js';
import { shownPairSql, type DataKind, type PairKind } from './data-kind.js';
import { edgesInOrder, type TimedPair } from './follow-order.js';
import { scanReactions } from './reactions.js';
import { scanKind, scanTable } from './scan.js';

export type Cell = string | number | boolean | string[] | null;

export interface Sheet {
  header: string[];
  /** Whether some columns hold what users wrote. */
  holdsText?: boolean;
  batches: AsyncIterable<Cell[][]>;
}

const isoTime = (ms: number): string => new Date(ms).toISOString();

async function* pairsByOwner(sql: Sql, kind: PairKind): AsyncGenerator<TimedPair[]> {
  const timeIfShown = `IF(${shownPairSql(kind, 'e')}, e.created_ms, NULL)`;
  for await (const rows of scanKind(sql, kind.letter, timeIfShown)) {
    yield rows.flatMap(([owner, , id, ms]) => (ms === null ? [] : [[owner, id, Number(ms)]]));
  }
}

async function* pairRows(sql: Sql, kind: PairKind): AsyncGenerator<Cell[][]> {
  let order = 0;
  const opposite = kind.opposite && KINDS[kind.opposite];
  for await (const pairs of opposite ? edgesInOrder(sql, kind, opposite) : pairsByOwner(sql, kind))
    yield pairs.map(([from, to, ms]) => [from, to, isoTime(ms), ++order]);
}

const USER_COLUMNS = ['id', 'screen_name', 'name', 'protected', 'data'];

async function* userRows(sql: Sql): AsyncGenerator<Cell[][]> {
  for await (const rows of scanTable<[Cell, Cell, Cell, Cell, Cell]>(sql, {
    table: 'users',
    key: ['id'],
    columns: USER_COLUMNS,
    where: `(COALESCE(screen_name, data) IS NOT NULL OR protected) AND ${shownAccountsSql('t.id')}`,
  })) {
    yield rows.map((row) => row.with(3, Number(row[3]) === 1));
  }
}

const REACTION_COLUMNS = ['user_id', 'external_id', 'kind', 'skein_id', 'created_at', 'list_order'];

async function* reactionRows(sql: Sql): AsyncGenerator<Cell[][]> {
  let order = 0;
  for await (const reactions of scanReactions(sql)) {
    yield reactions.map(({ user, post, name, createdMs: ms }) => {
      return [
        user,
        post.externalId?.toString() ?? null,
        name,
        String(post.id),
        isoTime(ms),
        ++order,
      ];
    });
  }
}

const CHANNEL_COLUMNS = ['user_id', 'channel', 'closed', 'created_at', 'list_order'];

async function* channelRows(sql: Sql): AsyncGenerator<Cell[][]> {
  let order = 0;
  for await (const follows of scanChannelFollows(sql)) {
    yield follows.map(({ user, channel, createdMs: ms }) => {
      return [user, channel.name, channel.closed, isoTime(ms), ++order];
    });
  }
}

const MEMBER_COLUMNS = [
  'owner_id',
  'name',
  'member_id',
  'mode',
  'description',
  'namesake',
  'created_at',
  'list_order',
];

async function* memberRows(sql: Sql): AsyncGenerator<Cell[][]> {
  let order = 0;
  for await (const members of scanMembers(sql)) {
    yield members.map(({ list, namesake, member, createdMs: ms }) => {
      const { owner, name, description } = list;
      const mode = list.isPublic ? 'public' : 'private';
      return [String(owner), name, member, mode, description, namesake, isoTime(ms), ++order];
    });
  }
}

const externalIdOf = (id: string) => `(SELECT p.external_id FROM posts p WHERE p.id = ${id})`;

const POST_COLUMNS = {
  skein_id: 'id',
  user_id: 'author',
  external_id: 'external_id',
  reply_to: externalIdOf('t.reply_to'),
  reply_to_skein_id: 'reply_to',
  repost_of: externalIdOf('t.original_id'),
  repost_of_skein_id: 'original_id',
  conversation_skein_id: 'conversation_id',
  text: 'text',
  data: 'data',
};

const PLACING_COLUMNS = ['channels', 'channels_only', 'closed_channel'];

/** The closed channel is named by itself, so that it holds even if `channels` is dropped. */
function placing([json, only, closedIn]: Cell[]): Cell[] {
  const channels = json === null ? null : (JSON.parse(json as string) as [string]);
  return [channels, Boolean(only), channels && closedIn !== null ? channels[0] : null];
}

async function* postRows(sql: Sql): AsyncGenerator<Cell[][]> {
  for await (const rows of scanTable<[string, ...Cell[]]>(sql, {
    table: 'posts',
    key: ['id'],
    columns: [
      ...Object.values(POST_COLUMNS),
      'channels',
      'channels_only',
      'closed_in',
      'edited_ms',
    ],
    where: `deleted = 0 AND ${shownPostSql('t')}`,
    rowsAtOnce: 500,
  })) {
    yield rows.map((row) => [
      isoTime(createdMs(BigInt(row[0]))),
      ...row.slice(0, -4),
      ...placing(row.slice(-4)),
      row.at(-1) === null ? null : isoTime(Number(row.at(-1))),
    ]);
  }
}

export function sheetOf(sql: Sql, kind: DataKind): Sheet {
  if (kind === 'users') return { header: USER_COLUMNS, holdsText: true, batches: userRows(sql) };
  if (kind === 'posts') {
    const header = ['created_at', ...Object.keys(POST_COLUMNS), ...PLACING_COLUMNS, 'edited_at'];
    return { header, holdsText: true, batches: postRows(sql) };
  }
  if (kind === 'post-reactions') return { header: REACTION_COLUMNS, batches: reactionRows(sql) };
  if (kind === 'channel-follows')
    return { header: CHANNEL_COLUMNS, holdsText: true, batches: channelRows(sql) };
  if (kind === 'list-members')
    return { header: MEMBER_COLUMNS, holdsText: true, batches: memberRows(sql) };
  const ids = kind.file.roles.map((role) => (role === 'id' ? role : `${role}_id`));
  return { header: [...ids, 'created_at', 'list_order'], batches: pairRows(sql, kind) };
}
