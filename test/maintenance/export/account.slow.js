import t from 'tap';
import * as coverage from '../../../dist/maintenance/export/account/coverage.js';
import { TimelineKind } from '../../../dist/social/posts/post.js';
import { KINDS } from '../../../dist/store/lists/kinds.js';
import { fits, lacks } from '../../harness/assert.js';
import { addFollowers, follow, range, succeeded } from '../../harness/graph.js';
import { act, drained, pauseQueue, post, postMany, resumeQueue } from '../../harness/posts.js';
import { admit, like, outcomeOf, protect, read, repost } from '../../harness/social.js';
import { startStack } from '../../harness/stack.js';
import { change } from '../accounts/actions.js';
import { AWKWARD, BIG, SETTINGS } from './world.js';

const stack = await startStack(t, SETTINGS);
const ask = (user, query) => stack.admin.get(`/admin/users/${user}/export`, { query });

/** The lines before `end`, less their times. */
async function exported(t, user, query) {
  const { text, headers } = succeeded(await ask(user, query));
  fits(t, headers, { 'content-type': 'application/x-ndjson', 'cache-control': 'no-store' });
  const lines = text
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  t.strictSame(lines.pop(), { type: 'end', lines: lines.length });
  const times = lines.flatMap((line) => line.created_at ?? line.exported_at ?? line.day ?? []);
  t.ok(times.every((time) => Math.abs(Date.parse(time) - Date.now()) < 2 * 86_400_000));
  return lines.map(({ created_at: _made, exported_at: _sent, day: _day, ...rest }) => rest);
}

const ofType = (lines, wanted) => lines.filter(({ type }) => type === wanted);

t.test('every table and kind is declared as exported or left out', async (t) => {
  const same = (found, ...declared) => t.strictSame(found.sort(), declared.flat().sort());
  const tables = (await stack.sql('SHOW TABLES')).flatMap(Object.values);
  same(tables, coverage.TABLES_EXPORTED, [...coverage.TABLES_LEFT_OUT.keys()]);
  same(Object.keys(KINDS), coverage.KINDS_EXPORTED, [...coverage.KINDS_LEFT_OUT.keys()]);
  same(Object.keys(TimelineKind), coverage.TIMELINES_EXPORTED, coverage.TIMELINES_LEFT_OUT);
});

t.test('so is every column of what a user writes', async (t) => {
  for (const [table, { exports, derived }] of Object.entries({
    users: { exports: 'id screen_name name protected data', derived: 'name_key look lower_look' },
    posts: {
      exports:
        'id author text data external_id reply_to reply_to_user original_id mentions conversation_id channels channels_only edited_ms',
      derived: 'deleted closed_in mention_names pinned_tags',
    },
    curated_lists: { exports: 'id is_public name description created_ms', derived: 'owner' },
  })) {
    const columns = (await stack.sql(`SHOW COLUMNS FROM ${table}`)).map(({ Field }) => Field);
    t.strictSame(columns.sort(), `${exports} ${derived}`.split(' ').sort(), table);
  }
});

t.test("it has all that is the person's, and none of others' secrets", async (t) => {
  const me = BIG;
  const [friend, fan, shy, asker, blocked, muted, blocker, muter, curator] = range(7001, 9).map(
    String,
  );
  const profile = { screen_name: 'Жук', name: AWKWARD, data: `{"n":${BIG}}` };
  await act(stack, me, 'account/update_profile', profile);
  await act(stack, friend, 'account/update_profile', { screen_name: 'pal' });
  await protect(stack, shy);
  for (const target of [friend, shy]) await follow(stack, me, target);
  await follow(stack, fan, me);
  for (const user of [me, friend]) await admit(stack, user, 'film:9');
  await act(stack, 'service', 'channels/update', { channel: 'group:1', closed: true });
  await admit(stack, me, 'group:1');

  const theirs = await post(stack, friend, { status: 'SECRET', external_id: 7777 });
  const plain = await post(stack, me, {
    status: `${AWKWARD} @pal #Alps`,
    data: '[1]',
    external_id: BIG,
  });
  const reply = await post(stack, me, { status: 'yes', in_reply_to_status_id: theirs });
  const inside = await post(stack, me, { status: 'inside', channels: 'group:1' });
  const shared = await repost(stack, me, theirs);
  await act(stack, me, 'statuses/destroy', { id: await post(stack, me) });
  for (const kind of ['like', 'wow']) await like(stack, me, theirs, kind);
  const answer = await post(stack, fan, { status: 'SECRET', in_reply_to_status_id: plain });
  for (const as of [fan, blocker]) await like(stack, as, plain);

  async function list(as, name, mode, user_id) {
    const { id_str: list_id } = await act(stack, as, 'lists/create', { name, mode });
    await act(stack, as, 'lists/members/create', { list_id, user_id });
    return list_id;
  }
  const own = await list(me, 'Mine', 'private', friend);
  const open = await list(curator, 'Open', 'public', me);
  await list(curator, 'SECRET', 'private', me);
  await list(7100, 'SECRET', 'public', me);
  await protect(stack, 7100);
  await act(stack, me, 'blocks/create', { user_id: blocked });
  await act(stack, me, 'mutes/users/create', { user_id: muted });
  await act(stack, muter, 'mutes/users/create', { user_id: me });
  await protect(stack, me);
  await follow(stack, asker, me);
  await drained(stack);
  const [{ position }] = (await read(stack, me, 'notifications/list')).groups;
  await act(stack, me, 'notifications/mark', { position });
  // The notifier has yet to hide the blocker's like.
  await pauseQueue(stack);
  await act(stack, blocker, 'blocks/create', { user_id: me });
  const lines = await exported(t, me);
  await resumeQueue(stack);

  const posted = (status_id, fields) => ({
    type: 'post',
    status_id,
    text: '',
    data: null,
    external_id: null,
    in_reply_to_status_id: null,
    in_reply_to_user_id: null,
    conversation_id: null,
    repost_of: null,
    mentions: [],
    channels: [],
    channels_only: false,
    edited_at: null,
    ...fields,
  });
  const answering = {
    in_reply_to_status_id: theirs,
    in_reply_to_user_id: friend,
    conversation_id: theirs,
  };
  const told = ofType(lines, 'notification');
  t.strictSame(lines, [
    { type: 'account', user_id: me, state: 'active', ...profile, protected: true },
    posted(plain, {
      text: `${AWKWARD} @pal #Alps`,
      data: '[1]',
      external_id: BIG,
      mentions: [friend],
      channels: ['tag:second', 'tag:alps'],
    }),
    posted(reply, { text: 'yes', ...answering, mentions: [friend] }),
    posted(inside, { text: 'inside', channels: ['group:1'], channels_only: true }),
    posted(shared, { repost_of: theirs }),
    { type: 'following', user_id: friend },
    { type: 'follower', user_id: fan },
    { type: 'outgoing_request', user_id: shy },
    { type: 'incoming_request', user_id: asker },
    { type: 'block', user_id: blocked },
    { type: 'mute', user_id: muted },
    { type: 'reaction', kind: 'like', status_id: theirs },
    { type: 'reaction', kind: 'wow', status_id: theirs },
    { type: 'channel_follow', channel: 'film:9', closed: false },
    { type: 'channel_follow', channel: 'group:1', closed: true },
    { type: 'list', list_id: own, name: 'Mine', description: '', mode: 'private' },
    { type: 'list_member', list_id: own, user_id: friend },
    { type: 'list_membership', list_id: open },
    ...told,
    { type: 'notification_mark', position },
  ]);
  t.strictSame(
    told.map(({ kind, user_id, status_id }) => [kind, user_id, status_id]),
    [
      ['follow', fan, undefined],
      ['like', fan, plain],
      ['reply', fan, answer],
      ['follow_request', asker, undefined],
    ],
  );
  lacks(t, JSON.stringify(lines), new RegExp(`SECRET|"(7777|${blocker}|${muter}|${curator})"`));

  await change(stack, 'suspend', me);
  const suspended = lines.with(0, { ...lines[0], state: 'suspended' });
  t.strictSame(await exported(t, me), suspended, 'a suspension hides nothing from it');
  for (const user of [friend, blocked]) await change(stack, 'suspend', user);
  t.strictSame(await exported(t, me), suspended, 'nor does that of one whom it names');
  await change(stack, 'erase', me);
  fits(t, await exported(t, me), [{ type: 'account', state: 'erased', screen_name: null }]);
});

t.test('it goes through lists and posts longer than one read', async (t) => {
  const fans = range(10_000, 2100).map(String);
  await addFollowers(stack, 1, fans);
  const posts = await postMany(stack, Array(1000).fill(1));
  await drained(stack);
  const lines = await exported(t, 1);
  const joined = (type, field) =>
    ofType(lines, type)
      .map((line) => line[field])
      .join();
  t.equal(joined('post', 'status_id'), posts.join());
  t.equal(joined('follower', 'user_id'), fans.join());
  t.equal(joined('notification', 'user_id'), fans.join());
});

t.test("the application's lists are in it only if they are named", async (t) => {
  const add = (kind, owner_id, id) =>
    act(stack, 'service', `idlists/${kind}/add`, { owner_id, id });
  await add('bookmarks', 2, `9,${BIG}`);
  await add('chat_members', 2, '5');
  await add('chat_members', 0, '2,5');
  await add('messages', 3, '2');
  fits(t, await exported(t, 2), [{ type: 'account', user_id: '2', state: 'active' }]);
  const named = { idlists: 'chat_members,chat_members', own_idlists: 'bookmarks,unused' };
  t.strictSame((await exported(t, 2, named)).slice(1), [
    { type: 'idlist_entry', kind: 'bookmarks', id: '9' },
    { type: 'idlist_entry', kind: 'bookmarks', id: BIG },
    { type: 'idlist_membership', kind: 'chat_members', owner_id: '0' },
  ]);
  for (const reply of [
    await ask('x'),
    await ask(2, { idlists: 'K' }),
    await ask(2, { own_idlists: 'K' }),
  ]) {
    t.strictSame(outcomeOf(reply), [400, 44]);
  }
});
