import t from 'tap';
import { fits } from '../../harness/assert.js';
import { allIds, follow, range, succeeded, whenWarm } from '../../harness/graph.js';
import { act, drained, HOME, post } from '../../harness/posts.js';
import {
  admit,
  groupsOf,
  idsOf,
  like,
  outcomeOf,
  read,
  repost,
  tryAct,
} from '../../harness/social.js';
import { startStack, until } from '../../harness/stack.js';
import { assertVerified, change, standingOf } from './actions.js';

const stack = await startStack(t);
const postsOf = async (user, query) =>
  succeeded(await stack.admin.get(`/admin/users/${user}/posts`, { query })).json;
const remove = (user, id) => stack.admin.request('DELETE', `/admin/users/${user}/posts/${id}`);
const reaches = (user, state) =>
  until(async () => (await standingOf(stack, user)).state === state, `user ${user} to be ${state}`);

/** Runs `work` while no job can get past this list. */
async function holding(kind, owner, work) {
  const holder = await stack.sqlConnection();
  try {
    await holder.query('BEGIN');
    await holder.query('SELECT 1 FROM lists WHERE owner = ? AND kind = ? FOR UPDATE', [
      owner,
      kind,
    ]);
    await work();
  } finally {
    await holder.query('ROLLBACK');
    holder.release();
  }
}

/** An author with a post of every sort to delete, and one to keep. */
async function scene(base) {
  const [author, fan, host, sharer, reader] = range(base, 5);
  const [tag, club] = [`tag:t${base}`, `group:${base}`];
  await act(stack, host, 'account/update_profile', { screen_name: `host${base}` });
  await act(stack, 'service', 'channels/update', { channel: club, closed: true });
  for (const user of [author, reader]) await admit(stack, user, club);
  await admit(stack, reader, tag);
  await follow(stack, fan, author);
  await follow(stack, reader, sharer);
  const root = await post(stack, host);
  const say = (status, more) => post(stack, author, { status, ...more });
  const kept = await say(`kept #t${base}`, { in_reply_to_status_id: root });
  const posts = {
    plain: await say(`bad @host${base} #t${base}`, { external_id: base }),
    reply: await say('bad', { in_reply_to_status_id: root }),
    inside: await say('bad', { channels: club }),
    shared: await repost(stack, author, root),
  };
  await like(stack, fan, posts.plain);
  const echo = await repost(stack, sharer, posts.plain);
  const answer = await post(stack, fan, { in_reply_to_status_id: posts.reply });
  await drained(stack);
  for (const as of [fan, reader]) await whenWarm(stack, HOME, { as });
  const names = Object.entries({ root, kept, echo, answer, ...posts });

  async function observe() {
    await drained(stack);
    const ids = async (as, route, query) =>
      (await read(stack, as, `${route}/ids`, query)).ids.map(
        (id) => names.find((one) => one[1] === id)[0],
      );
    const postCount = async (route, query) =>
      (await read(stack, reader, route, query)).statuses_count;
    const { reply_count, retweet_count } = await read(stack, host, 'statuses/show', { id: root });
    return {
      homes: [
        await ids(fan, 'statuses/home_timeline'),
        await ids(reader, 'statuses/home_timeline'),
      ],
      own: [
        await ids(author, 'statuses/user_timeline'),
        await ids(sharer, 'statuses/user_timeline'),
      ],
      channels: [
        await ids(reader, 'channels/timeline', { channel: tag }),
        await ids(reader, 'channels/timeline', { channel: club }),
      ],
      mentions: await ids(host, 'statuses/mentions_timeline'),
      replies: await ids(host, 'statuses/replies', { id: root }),
      thread: await ids(host, 'statuses/conversation', { id: root }),
      liked: await ids(fan, 'favorites/list'),
      reposters: (await read(stack, host, 'statuses/retweeters/ids', { id: root })).ids,
      told: (await groupsOf(stack, host)).map(([key]) => key.replace(kept, 'kept')),
      root: [reply_count, retweet_count],
      counts: [
        await postCount('users/show', { user_id: author }),
        await postCount('users/show', { user_id: sharer }),
        await postCount('channels/show', { channel: tag }),
        await postCount('channels/show', { channel: club }),
      ],
    };
  }
  return { author, fan, posts, kept, root, gone: [echo, ...Object.values(posts)], observe };
}

const WITH_ONE_KEPT = {
  homes: [['answer', 'kept'], ['kept']],
  own: [['kept'], []],
  channels: [['kept'], []],
  mentions: ['kept'],
  replies: ['kept'],
  thread: ['answer', 'kept', 'root'],
  liked: [],
  reposters: [],
  told: ['reply:kept'],
  root: [1, 0],
  counts: [1, 0, 1, 0],
};

/** The follower's list is the first that a suspension changes, and the last that a restoration does. */
const stalled = (action, phase, { author, fan }, work) =>
  holding('G', fan, async () => {
    await stack.admin.post(`/admin/users/${author}/${action}`);
    await until(async () => (await standingOf(stack, author)).phase === phase, phase);
    await work();
  });

const STATES = {
  active: (_scene, work) => work(),
  async suspending(scene, work) {
    await stalled('suspend', 'hiding from friends', scene, work);
    await reaches(scene.author, 'suspended');
  },
  async suspended({ author }, work) {
    await change(stack, 'suspend', author);
    await work();
  },
  async restoring(scene, work) {
    await change(stack, 'suspend', scene.author);
    await stalled('restore', 'returning to friends', scene, work);
  },
};

for (const [index, [state, during]] of Object.entries(STATES).entries()) {
  t.test(`an operator reads and deletes the posts of an account that is ${state}`, async (t) => {
    const made = await scene(100 * (index + 1));
    const { author, posts, kept, root, gone } = made;
    await during(made, async () => {
      fits(t, await postsOf(author), [
        { id_str: posts.shared, retweeted_status: { id_str: root } },
        { id_str: posts.inside, text: 'bad' },
        { id_str: posts.reply, in_reply_to_status_id_str: root },
        { id_str: posts.plain, user: { id: author } },
        { id_str: kept },
      ]);
      for (const id of Object.values(posts))
        fits(t, await remove(author, id), { status: 200, json: { deleted: id } });
      t.strictSame(idsOf(await postsOf(author)), [kept]);
      t.equal((await standingOf(stack, author)).state, state);
    });
    await change(stack, 'restore', author);
    t.strictSame(await made.observe(), WITH_ONE_KEPT);
    t.strictSame(
      await stack.sql('SELECT * FROM timelines WHERE id IN (?)', [gone.map(BigInt)]),
      [],
    );
    t.strictSame(await stack.sql('SELECT * FROM hidden_entries'), []);
    await assertVerified(stack);
  });
}

t.test("the routes page, and keep to one account's posts", async (t) => {
  const ids = [];
  for (const external_id of [901, 902, 903]) ids.unshift(await post(stack, 900, { external_id }));
  await change(stack, 'suspend', 900);
  t.strictSame(idsOf(await postsOf(900, { count: 2 })), ids.slice(0, 2));
  t.strictSame(idsOf(await postsOf(900, { max_id: ids[1] })), ids.slice(1));
  t.strictSame(idsOf(await postsOf(900, { external_id: 902 })), [ids[1]]);
  t.strictSame(await postsOf(901, { external_id: 902 }), []);
  t.strictSame(outcomeOf(await remove(901, ids[0])), [404, 144]);
  t.strictSame(outcomeOf(await remove(900, 'x')), [400, 44]);
  t.strictSame(await tryAct(stack, 900, 'statuses/destroy', { id: ids[0] }), [403, 64]);
  t.strictSame(outcomeOf(await remove(900, ids[0])), [200]);
  t.strictSame(outcomeOf(await remove(900, ids[0])), [404, 144]);
});

const add = (kind, owner_id, id) => act(stack, 'service', `idlists/${kind}/add`, { owner_id, id });
const entriesOf = (kind, owner_id) =>
  allIds(stack, `/1.1/idlists/${kind}/ids.json`, { as: 'service', query: { owner_id } });

t.test('an erasure takes the account out of the id lists that are named', async (t) => {
  const kinds = ['members', 'admins', 'viewers', 'messages'];
  for (const kind of kinds) {
    await add(kind, 0, '1,1000,2');
    await whenWarm(stack, `/1.1/idlists/${kind}/ids.json`, {
      as: 'service',
      query: { owner_id: 0 },
    });
  }
  const lengths = () => Promise.all(kinds.map(async (kind) => (await entriesOf(kind, 0)).length));
  const erase = (options) => stack.job('/admin/users/1000/erase', options);

  for (const idlists of ['members,F', '']) {
    const { json } = await stack.admin.post('/admin/users/1000/erase', { query: { idlists } });
    fits(t, json, { errors: [{ code: 44, message: /^idlists must be kinds of list/ }] });
  }
  t.equal((await standingOf(stack, 1000)).state, 'active');
  fits(t, await erase({ query: { idlists: 'members,admins,members,unused' } }), { state: 'done' });
  t.strictSame(await lengths(), [2, 2, 3, 3]);
  t.strictSame(await entriesOf('members', 0), ['2', '1']);
  const changes = async (after) =>
    (await stack.get('/1.1/changes.json', { as: 'service', query: { after } })).json;
  const { next } = await changes();
  fits(t, await erase({ json: { idlists: ['viewers'] } }), { result: { state: 'erased' } });
  fits(
    t,
    (await changes(next)).changes,
    [{ type: 'erase', user_id: '1000' }],
    'the feed tells of it',
  );
  t.strictSame(await lengths(), [2, 2, 2, 3], 'also once it is erased');
});

t.test('that goes on after a kill, and takes further kinds meanwhile', async (t) => {
  const body = range(1, 700)
    .flatMap((owner) => [`${owner},2000\n`, `${owner},7\n`])
    .join('');
  fits(t, await stack.job('/admin/import', { query: { kind: 'list:rooms' }, body }), {
    state: 'done',
  });
  await add('guests', 1, '2000');
  const left = async () =>
    Number((await stack.sql('SELECT COUNT(*) AS n FROM entries WHERE id = 2000'))[0].n);
  await holding('rooms', 600, async () => {
    await stack.admin.post('/admin/users/2000/erase?idlists=rooms');
    await until(async () => (await left()) === 201, 'the first piece');
    await stack.kill('control');
  });
  await stack.admin.post('/admin/users/2000/erase?idlists=guests');
  await reaches(2000, 'erased');
  t.equal(await left(), 0);
  t.strictSame(await stack.sql("SELECT DISTINCT total FROM lists WHERE kind = 'rooms'"), [
    { total: '1' },
  ]);
  t.strictSame(await stack.sql('SELECT * FROM owed_id_lists'), []);
  await assertVerified(stack);
});
