// An account job's cost follows the account, and not the database.
import t from 'tap';
import { changeFollows, range } from '../../harness/graph.js';
import { act, post } from '../../harness/posts.js';
import { admit, like, pageOf, repost } from '../../harness/social.js';
import { rowsExamined } from '../../harness/sql-counters.js';
import { startStack } from '../../harness/stack.js';
import { change } from './actions.js';

const stack = await startStack(t);
const mute = (as, user_id, action = 'create') =>
  act(stack, as, `mutes/users/${action}`, { user_id });

/** An account with a tie of every sort to the five users above it. */
async function populate(user) {
  const [friend, muter, blocker, blocked, curator] = range(user + 1, 5);
  await act(stack, user, 'account/update_profile', { screen_name: `u${user}` });
  await changeFollows(stack, [
    [user, friend],
    [friend, user],
  ]);
  await mute(muter, user);
  await mute(user, muter);
  await act(stack, blocker, 'blocks/create', { user_id: user });
  await act(stack, user, 'blocks/create', { user_id: blocked });
  await admit(stack, user, 'tag:alps');
  for (const [as, other] of [
    [user, friend],
    [friend, user],
  ]) {
    const id = await post(stack, as, { status: `#alps @u${user}` });
    await like(stack, other, id);
    await repost(stack, other, id);
    await post(stack, other, { in_reply_to_status_id: id });
  }
  for (const [as, user_id] of [
    [user, friend],
    [curator, user],
  ]) {
    const { id_str: list_id } = await act(stack, as, 'lists/create', { name: 'Some' });
    await act(stack, as, 'lists/members/create', { list_id, user_id });
  }
}

const STRANGERS = 20_000;
/** Each table that grows with the users, and a row of the stranger `n`. */
const ROWS_OF_STRANGERS = {
  'lists (owner, kind, version, total, oldest_pos, newest_pos, next_pos)': "n, 'M', 1, 1, 2, 2, 3",
  'entries (owner, kind, pos, id, created_ms)': "n, 'M', 2, n + 1, 0",
  'holders (id, kind, owner)': "n + 1, 'M', n",
  'hidden_entries (owner, kind, pos, id, created_ms)': "n, 'G', 2, 2 * n, 0",
  'withheld_accounts (id, state)': "2 * n, 'suspended'",
  'users (id, look, lower_look)': 'n, NULL, NULL',
  'posts (id, author, text)': "n, n, ''",
  'timelines (owner, kind, id, flags)': "n, 'M', n, 0",
  'pulled_authors (id, since_id)': 'n, 0',
  'curated_lists (id, owner, is_public, name, description, created_ms)': "n, n, 1, '', '', 0",
  'idempotency_keys (owner, key_hash, request_hash, post_id, created_ms)': "n, '', '', n, 4e12",
  'notices (owner, actor, type, subject, pos, shown)': "n, n + 1, 'follow', 0, 0, 1",
  'notice_groups (owner, type, subject, total, pos, actor)': "n, 'follow', 0, 1, 0, n + 1",
  'notice_marks (owner, pos)': 'n, 0',
};

async function addStrangers() {
  const numbers = JSON.stringify(range(1_000_000, STRANGERS));
  for (const [table, row] of Object.entries(ROWS_OF_STRANGERS)) {
    await stack.sql(
      `INSERT INTO ${table} SELECT ${row} FROM JSON_TABLE(?, '$[*]' COLUMNS (n BIGINT PATH '$')) s`,
      [numbers],
    );
  }
}

async function costsOf(user) {
  await populate(user);
  const costs = {};
  for (const action of ['suspend', 'restore', 'erase']) {
    const before = await rowsExamined(stack);
    await change(stack, action, user);
    costs[action] = (await rowsExamined(stack)) - before;
  }
  return costs;
}

t.test('the holders are the mutes, through every way in which those change', async (t) => {
  const rowsOf = (from) => stack.sql(`SELECT id, kind, owner FROM ${from} ORDER BY id, owner`);
  const agree = async (when) =>
    t.strictSame(await rowsOf('holders'), await rowsOf("entries WHERE kind = 'M'"), when);
  const mutedBy = (as) => pageOf(stack, as, 'mutes/users/ids');
  // More than a turn takes.
  const body = [...range(1000, 600).map((muter) => [muter, 1]), [1, 2], [1, 3], [4, 3]].join('\n');
  t.equal((await stack.job('/admin/import', { body, query: { kind: 'mutes' } })).error, null);
  await mute(1000, 2);
  await mute(1001, 1, 'destroy');
  await agree('written');
  for (const user of [1, 3]) await change(stack, 'suspend', user);
  t.strictSame([await mutedBy(1000), await mutedBy(1599)], [['2'], []]);
  await agree('suspended');
  await change(stack, 'restore', 1);
  t.strictSame([await mutedBy(1001), await mutedBy(1599)], [[], ['1']]);
  await agree('restored');
  await change(stack, 'erase', 1);
  await change(stack, 'restore', 3);
  await agree('erased');
  t.equal((await rowsOf('holders')).length, 2);
});

t.test('a job reads no more rows in a large database', async (t) => {
  const small = await costsOf(100);
  await addStrangers();
  const large = await costsOf(200);
  // The service's routines read a few rows meanwhile, and a scan of any table all the strangers'.
  for (const [action, rows] of Object.entries(large)) {
    t.ok(rows < small[action] + STRANGERS / 2, `${action}: ${small[action]} rows, then ${rows}`);
  }
});
