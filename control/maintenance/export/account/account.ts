// What Skein holds of one account, for that person. coverage.ts says what is left out, and why.
import { DAY_MS } from '../../../base/concurrency/time.js';
import {
  isDaily,
  NOTICE_COLUMNS,
  noticeOf,
  type Notice,
  type NoticeRow,
} from '../../../social/notifications/notices.js';
import { createdMs, type Post } from '../../../social/posts/post.js';
import { readIdsBy, readPosts } from '../../../social/posts/queries.js';
import { Verdict, verdictSql } from '../../../social/visibility/notices.js';
import type { Sql } from '../../../store/sql/pool.js';
import { readStanding } from '../../accounts/standing.js';
import type { Emit } from '../long-read.js';
import { scanTable } from '../scan.js';
import * as lists from './lists.js';
import { linesOf, timeOf, type AccountRecord, type Records, type Showing } from './records.js';

const POSTS_AT_ONCE = 500;

/** Skein cannot tell which of the application's lists are about users, so the caller names them. */
interface IdListKinds {
  /** Their ids are users. */
  holding: readonly string[];
  /** Their owners are users. */
  owned: readonly string[];
}

async function* profile(sql: Sql, user_id: bigint): Records {
  const { state } = await readStanding(sql, user_id);
  type Text = string | null;
  const [[screen_name = null, name = null, closed = 0, data = null] = []] = await sql.rows<
    [Text, Text, number, Text]
  >(`SELECT screen_name, name, protected, data FROM users WHERE id = ${user_id}`);
  const details = { screen_name, name, protected: closed === 1, data };
  yield [{ type: 'account', user_id, state, ...details, exported_at: timeOf(Date.now()) }];
}

const postRecord = (post: Post): AccountRecord => ({
  type: 'post',
  status_id: String(post.id),
  created_at: timeOf(createdMs(post.id)),
  edited_at: post.editedMs === undefined ? null : timeOf(post.editedMs),
  text: post.text,
  data: post.data ?? null,
  external_id: post.externalId ?? null,
  in_reply_to_status_id: post.replyTo?.toString() ?? null,
  in_reply_to_user_id: post.replyToUser ?? null,
  conversation_id: post.conversationId?.toString() ?? null,
  repost_of: post.originalId?.toString() ?? null,
  mentions: post.mentions,
  channels: post.channels ?? [],
  channels_only: post.channelsOnly ?? false,
});

async function* posts(sql: Sql, author: bigint): Records {
  for (let after: bigint | undefined = -1n; after !== undefined;) {
    const ids = await readIdsBy(sql, author, `id > ${after}`, POSTS_AT_ONCE);
    yield (await readPosts(sql, ids)).map(postRecord);
    after = ids[POSTS_AT_ONCE - 1];
  }
}

const noticeRecord = ({ type: kind, actor, subject, position }: Notice): AccountRecord => ({
  type: 'notification',
  kind,
  user_id: BigInt(actor),
  ...(isDaily(kind)
    ? { day: timeOf(Number(subject) * DAY_MS).slice(0, 10) }
    : { status_id: subject }),
  position: String(position),
});

/** Only those that the account may be shown now: a hidden one could give away a block. */
async function* notifications(sql: Sql, owner: bigint): Records {
  for await (const rows of scanTable<[unknown, ...NoticeRow]>(sql, {
    table: 'notices',
    key: ['actor', 'type', 'subject'],
    columns: [verdictSql('t'), ...NOTICE_COLUMNS.replaceAll('n.', '').split(', ')],
    where: `owner = ${owner}`,
  })) {
    yield rows.flatMap(([verdict, ...row]) =>
      Number(verdict) === Verdict.shown ? noticeRecord(noticeOf(row)) : [],
    );
  }
  const marks = await sql.rows<[string]>(`SELECT pos FROM notice_marks WHERE owner = ${owner}`);
  yield marks.map(([position]) => ({ type: 'notification_mark', position }));
}

/** `sql` must see one moment throughout. */
export async function writeAccount(
  sql: Sql,
  id: bigint,
  idLists: IdListKinds,
  showing: Showing,
  emit: Emit,
) {
  const parts = [
    profile(sql, id),
    posts(sql, id),
    lists.userLists(sql, id),
    lists.reactions(sql, id),
    lists.channelFollows(sql, id),
    lists.curatedLists(sql, id),
    lists.memberships(sql, id),
    notifications(sql, id),
    ...idLists.owned.map((kind) => lists.ownIdList(sql, id, kind)),
    ...idLists.holding.map((kind) => lists.idListMemberships(sql, id, kind)),
  ];
  let lines = 0;
  for (const part of parts) {
    for await (const records of part) {
      lines += records.length;
      await emit(await linesOf(records, showing));
    }
  }
  await emit(await linesOf([{ type: 'end', lines }], showing));
}
