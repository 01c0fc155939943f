// Every writer waits for the log's lock, so what a distant database costs is the round trips under it.
import t from 'tap';
import { changeFollows, follow, range, succeeded, unfollow } from '../../harness/graph.js';
import { startSecondService } from '../../harness/more-processes.js';
import { act, post, postMany } from '../../harness/posts.js';
import { admit, like, protect, repost, unlike } from '../../harness/social.js';
import { startSqlRelay } from '../../harness/sql-relay.js';
import { startStack, until } from '../../harness/stack.js';

const MOST = 3;
const LOCK = /FROM log_head WHERE id = 1 FOR UPDATE|UPDATE log_head SET seq/;

/** For each transaction that has held the lock: its queries, from the one that took it to the last. */
const holds = [];

function watch() {
  let held;
  return (query) => {
    if (LOCK.test(query)) held ??= [];
    held?.push(query);
    if (!held || !/(COMMIT|ROLLBACK)$/.test(query)) return;
    holds.push(held);
    held = undefined;
  };
}

// Only the service behind the relay makes notifications.
const stack = await startStack(t, { set: { 'fanout.enabled': false } });
const socket = await startSqlRelay(t, stack.mysqlSocket, { watch });
const { http } = await startSecondService(t, stack, {
  'mysql.socket': socket,
  'fanout.enabled': true,
});

const isNotifiers = (queries) => queries.join().includes('renoticed');

function areBrief(t, found, what) {
  t.ok(found.length > 0, `${what} takes the lock`);
  const long = found.filter((queries) => queries.length > MOST);
  t.strictSame(long, [], `${what} holds it for at most ${MOST} round trips`);
}

async function brief(t, what, write) {
  const { length } = holds;
  const result = await write();
  const own = holds.slice(length).filter((queries) => !isNotifiers(queries));
  areBrief(t, own, what);
  return result;
}

const keyed = async (as, key, form) =>
  succeeded(
    await http.post('/1.1/statuses/update.json', { as, form, headers: { 'idempotency-key': key } }),
  );

t.test('posts', async (t) => {
  await act(http, 9, 'account/update_profile', { screen_name: 'nine' });
  const status = '#alps @nine';
  const id = await brief(t, 'a post', () => post(http, 1, { status, external_id: 1 }));
  const reply = { status, in_reply_to_status_id: id };
  await brief(t, 'a reply', () => keyed(2, 'a', reply));
  await brief(t, 'its repeat', () => keyed(2, 'a', reply));
  const shared = await brief(t, 'a repost', () => repost(http, 3, id));
  await brief(t, 'a reply to that', () => post(http, 2, { in_reply_to_status_id: shared }));
  for (const user of [4, 5]) await repost(http, user, id);
  await brief(t, 'an undone repost', () => act(http, 5, 'statuses/unretweet', { id }));
  await brief(t, 'a block that ends a repost', () => act(http, 1, 'blocks/create', { user_id: 4 }));
  await brief(t, 'an edit', () => act(http, 1, 'statuses/edit', { id, status: '#andes' }));
  await brief(t, 'a delete', () => act(http, 1, 'statuses/destroy', { id }));
  await brief(t, 'a batch', () => postMany(http, range(1000, 1000)));
});

t.test('likes and follows', async (t) => {
  const id = await post(http, 11);
  for (const user of [12, 13]) await brief(t, 'a like', () => like(http, user, id));
  await brief(t, 'an undone like', () => unlike(http, 13, id));
  for (const user of [12, 13]) await brief(t, 'a follow', () => follow(http, user, 11));
  await brief(t, 'an unfollow', () => unfollow(http, 13, 11));
  const pairs = range(3000, 1000).map((user) => [user, 11]);
  await brief(t, 'a batch', () => changeFollows(http, pairs));
});

t.test('channels, curated lists and profiles', async (t) => {
  const channel = 'group:club';
  await brief(t, 'closing', () =>
    act(http, 'service', 'channels/update', { channel, closed: true }),
  );
  await brief(t, 'joining', () => admit(http, 21, channel));
  const id = await brief(t, 'a post there', () => post(http, 21, { channels: channel }));
  const reply = { status: 'hi', in_reply_to_status_id: id };
  for (const what of ['a reply', 'its repeat']) await brief(t, what, () => keyed(21, 'b', reply));
  const list = await brief(t, 'a list', () => act(http, 21, 'lists/create', { name: 'A' }));
  const list_id = list.id_str;
  await brief(t, 'its name', () => act(http, 21, 'lists/update', { list_id, name: 'B' }));
  await brief(t, 'a member', () => act(http, 21, 'lists/members/create', { list_id, user_id: 1 }));
  await brief(t, 'a name', () => act(http, 22, 'account/update_profile', { screen_name: 'ann' }));
  await brief(t, 'protection', () => protect(http, 22));
});

t.test('the notifier', async (t) => {
  await until(() => holds.some(isNotifiers), 'a notification');
  areBrief(t, holds.filter(isNotifiers), 'a turn');
});
