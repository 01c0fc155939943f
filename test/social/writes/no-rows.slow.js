import t from 'tap';
import { follow } from '../../harness/graph.js';
import { act, drained, post } from '../../harness/posts.js';
import { startSecondService } from '../../harness/more-processes.js';
import { actingFor, like, outcomeOf } from '../../harness/social.js';
import { startStack, until } from '../../harness/stack.js';

// Text ids have one more table, and all the others.
const stack = await startStack(t, { set: { ids: 'text' } });

async function countRows() {
  await drained(stack);
  const counts = {};
  for (const row of await stack.sql('SHOW TABLES')) {
    const [table] = Object.values(row);
    // These follow reads and the cache's warming, and are saved by the clock.
    if (['hot_lists', 'jobs'].includes(table)) continue;
    counts[table] = (await stack.sql(`SELECT COUNT(*) AS n FROM ${table}`))[0].n;
  }
  return counts;
}

/** Each call is a user, a route, its parameters, and its status if that is not 200. */
async function leaveNoRows(t, calls) {
  const before = await countRows();
  for (const [user, route, json, status = 200] of calls) {
    const reply = await stack.post(`/1.1/${route}.json`, { ...actingFor(user), json });
    t.equal(outcomeOf(reply)[0], status, route);
    t.strictSame(await countRows(), before, `the rows after ${route}`);
  }
}

const id = await post(stack, 'ann', { status: '#alps', external_id: 'first' });
const list_id = (await act(stack, 'ann', 'lists/create', { name: 'Friends' })).id_str;
await act(stack, 'ann', 'account/update_profile', { screen_name: 'ann' });
await act(stack, 'ann', 'blocks/create', { user_id: 'foe' });
await act(stack, 'service', 'channels/update', { channel: 'group:club', closed: true });
await follow(stack, 'bob', 'ann');
await like(stack, 'bob', id);

t.test('undoing what was never done, among users never seen', (t) =>
  leaveNoRows(t, [
    ...[
      'friendships/destroy',
      'friendships/accept',
      'friendships/deny',
      'followers/destroy',
      'blocks/destroy',
      'mutes/users/destroy',
    ].map((route) => ['new', route, { user_id: 'stranger' }]),
    ['new', 'favorites/destroy', { id }],
    ['new', 'statuses/unretweet', { id }],
    ['new', 'statuses/destroy', { external_id: 'none' }, 404],
    ['new', 'statuses/edit', { id, status: '#mine' }, 403],
    ['new', 'channels/unfollow', { channel: 'tag:unused' }],
    ['new', 'idlists/seen/remove', { owner_id: 'new', id: 'a,b' }],
    ['new', 'lists/destroy', { list_id }, 404],
    ['ann', 'lists/members/destroy', { list_id, user_id: 'stranger' }],
  ]),
);

t.test('doing what is done', (t) =>
  leaveNoRows(t, [
    ['bob', 'friendships/create', { user_id: 'ann' }],
    ['bob', 'favorites/create', { id }],
    ['ann', 'blocks/create', { user_id: 'foe' }],
    ['ann', 'statuses/update', { status: '#other', external_id: 'first' }],
    ['ann', 'statuses/edit', { id, status: '#alps' }],
    ['ann', 'account/update_profile', { screen_name: 'ann', protected: false }],
    ['foe', 'account/update_profile', { protected: false, data: 'null' }],
    ['bob', 'notifications/mark', { position: 0 }],
    ['ann', 'lists/update', { list_id, name: 'Friends' }],
    ['ann', 'channels/update', { channel: 'tag:alps' }],
    ['ann', 'channels/update', { channel: 'group:club', closed: true }],
    [
      'ann',
      'friendships/batch',
      { changes: [{ action: 'destroy', source_id: 'foe', target_id: 'bob' }] },
    ],
  ]),
);

t.test('what is refused', (t) =>
  leaveNoRows(t, [
    ['foe', 'friendships/create', { user_id: 'ann' }, 403],
    ['foe', 'friendships/create', { user_id: 'foe' }, 403],
    ['foe', 'blocks/create', { user_id: 'foe' }, 403],
    ['foe', 'mutes/users/create', { user_id: 'foe' }, 403],
    ['foe', 'favorites/create', { id }, 403],
    ['foe', 'statuses/retweet', { id }, 403],
    ['foe', 'statuses/update', { status: '#new', in_reply_to_status_id: id }, 403],
    ['foe', 'statuses/update', { status: '#new', channels: 'group:club' }, 403],
    ['foe', 'account/update_profile', { screen_name: 'ann', protected: true }, 409],
    ['ann', 'channels/update', { channel: 'tag:new', closed: true }, 409],
  ]),
);

t.test('text ids that are new, in a write that is refused or has no use for them', async (t) => {
  await stack.job('/admin/users/gone/suspend');
  const changes = [{ action: 'destroy', source_id: 'new', target_id: 'stranger' }];
  await leaveNoRows(t, [
    ['new', 'friendships/create', { user_id: 'gone' }, 403],
    ['gone', 'friendships/create', { user_id: 'stranger' }, 403],
    ['gone', 'mutes/users/create', { user_id: 'stranger' }, 403],
    ['new', 'blocks/create', { user_id: 'new' }, 403],
    ['new', 'favorites/create', { external_id: 'none' }, 404],
    ['new', 'statuses/retweet', { external_id: 'none' }, 404],
    ['foe', 'statuses/update', { status: 'a', external_id: 'b', in_reply_to_status_id: id }, 403],
    ['new', 'statuses/update', { status: 'a', external_id: 'first' }, 409],
    ['new', 'account/update_profile', { screen_name: 'ann' }, 409],
    ['new', 'lists/members/create', { list_id, user_id: 'stranger' }, 404],
    ['new', 'account/update_profile', { protected: false }],
    ['new', 'notifications/mark', { position: 0 }],
    ['ann', 'friendships/batch', { changes }],
  ]);
});

t.test('a write that changes some of its lists keeps no row for the others', async (t) => {
  await act(stack, 'cy', 'mutes/users/create', { user_id: 'di' });
  await act(stack, 'cy', 'blocks/create', { user_id: 'ed' });
  await act(stack, 'di', 'account/update_profile', { name: 'Di', protected: false });
  t.strictSame(await stack.sql('SELECT owner, kind FROM lists WHERE version = 0'), []);
});

t.test('a like that waits for a row which is then removed is stored', async (t) => {
  const second = await startSecondService(t, stack);
  const holder = await stack.sqlConnection();
  t.teardown(() => holder.destroy());
  const waiting = (count) =>
    until(async () => {
      const threads = await stack.sql('SHOW PROCESSLIST');
      return threads.filter(({ Info }) => /^(INSERT INTO lists|SELECT seq.*UPDATE)/.test(Info))[
        count - 1
      ];
    }, `${count} writes to wait`);
  const status = await post(stack, 'fay');
  await drained(stack);
  await holder.query('BEGIN');
  await holder.query('SELECT 1 FROM log_head FOR UPDATE');
  // It holds the row of the post's likes while it waits for the log.
  const undoing = act(stack.direct, 'ann', 'favorites/destroy', { id: status });
  await waiting(1);
  const liking = like(second.http, 'bob', status);
  await waiting(2);
  await holder.query('ROLLBACK');
  await undoing;
  t.equal((await liking).favorite_count, 1);
});
