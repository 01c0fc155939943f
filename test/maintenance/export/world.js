// A small deployment with a bit of everything, and what a client can see of it.
import { allPages, changeFollows, range, succeeded } from '../../harness/graph.js';
import { act, drained, HOME, post, timelinePages, USER_TIMELINE } from '../../harness/posts.js';
import { admit, like, protect, read, repost } from '../../harness/social.js';
import { seededRandom } from '../../harness/stack.js';

export const BIG = '9223372036854775807';
export const USERS = [...range(1, 8).map(String), BIG];
export const AWKWARD = ' =1+1, "quoted"; it\'s \\ NULL\n#second line \u{1f9f6} \ufffd @ada ';

export const SETTINGS = { set: { 'reactions.kinds': 'wow' } };

/** Gives the ids of the posts that it made. */
export async function populate(stack) {
  const random = seededRandom(6);
  const changes = range(0, 120).flatMap(() => {
    const [source_id, target_id] = [random.pick(USERS), random.pick(USERS)];
    // Times that disagree with the order, and often tie.
    const created_at = `2020-01-0${random.pick([1, 2, 3])}T00:00:00Z`;
    const action = random.pick(['create', 'create', 'create', 'destroy']);
    return source_id === target_id ? [] : { action, source_id, target_id, created_at };
  });
  succeeded(await stack.post('/1.1/friendships/batch.json', { as: 'service', json: { changes } }));
  await changeFollows(
    stack,
    range(0, 4500).map((n) => [100 + ((n * 7919) % 4500), 1]),
  );
  await act(stack, 1, 'account/update_profile', { screen_name: 'Ada', name: 'Ada; "A", L|ove' });
  await act(stack, BIG, 'account/update_profile', { screen_name: 'Жук' });
  for (const user_id of [8, 6, 7]) await act(stack, 5, 'blocks/create', { user_id });
  for (const user_id of [4, BIG, 3]) await act(stack, 6, 'mutes/users/create', { user_id });
  await act(stack, 'service', 'idlists/likes/add', { owner_id: 0, id: `9,0,${BIG},4` });

  const deleted = await post(stack, 2);
  const plain = await post(stack, 2, { status: AWKWARD, data: `{"n":${BIG}}` });
  const named = await post(stack, BIG, { external_id: BIG });
  const replies = [
    await post(stack, 3, { in_reply_to_status_id: plain }),
    await post(stack, 4, { in_reply_to_status_id: named }),
  ];
  for (const id of [plain, named]) await act(stack, 1, `statuses/retweet/${id}`);
  await act(stack, 2, `statuses/destroy/${deleted}`);
  await drained(stack);
  return [plain, named, ...replies];
}

/** With `cursors` off, only what does not depend on positions and on deleted posts. */
export async function observe(stack, { users = USERS, cursors = true } = {}) {
  const seen = {};
  const keep = (pages) => (cursors ? pages : pages.flatMap(({ ids }) => ids));
  for (const as of users) {
    for (const list of ['followers', 'friends', 'blocks', 'mutes/users']) {
      const query = { user_id: as, count: list === 'followers' && as === '1' ? 1500 : 3 };
      seen[`${list} ${as}`] = keep(await allPages(stack, `/1.1/${list}/ids.json`, { as, query }));
    }
    for (const path of [HOME, USER_TIMELINE]) {
      seen[`${path} ${as}`] = keep(await timelinePages(stack, path, as, { user_id: as }));
    }
    for (const route of ['users/show', 'statuses/user_timeline', 'statuses/mentions_timeline']) {
      seen[`${route} ${as}`] = (await stack.get(`/1.1/${route}.json?user_id=${as}`, { as })).text;
    }
  }
  const likes = { as: 'service', query: { owner_id: 0, count: 3 } };
  seen.likes = keep(await allPages(stack, '/1.1/idlists/likes/ids.json', likes));
  return seen;
}

/** 12 and 16 are protected, and 16 has no name. 15 has asked to follow both. */
const CIRCLE = range(11, 6).map(String);

/** Protection, requests, reactions, threads, notifications and a mark. Gives the posts by name. */
export async function populateCircle(stack) {
  const reply = (as, to, form) => post(stack, as, { in_reply_to_status_id: to, ...form });
  await act(stack, 11, 'account/update_profile', { screen_name: 'open', data: `{"n": ${BIG}}` });
  await act(stack, 12, 'account/update_profile', { screen_name: 'shut', data: '"=a,\\"b\\""' });
  for (const as of [13, 14]) await act(stack, as, 'friendships/create', { user_id: 12 });
  const root = await post(stack, 11, { external_id: 1100 });
  const gap = await reply(13, root);
  const below = await reply(14, gap, { external_id: 1400 });
  const deep = await reply(12, below, { status: '@open see' });
  const closed = await post(stack, 12);
  const answer = await reply(13, closed);
  const shared = await repost(stack, 15, root);
  const aside = await reply(13, shared);
  for (const as of [14, 11, 13]) {
    await repost(stack, as, closed);
    await like(stack, as, closed);
  }
  for (const as of [15, 12, 14]) await like(stack, as, root, 'wow');
  await like(stack, 13, shared);
  await like(stack, 11, gap);
  await act(stack, 13, `statuses/destroy/${gap}`);
  for (const user_id of [12, 16]) {
    await protect(stack, user_id);
    await act(stack, 15, 'friendships/create', { user_id });
  }
  await drained(stack);
  const { groups } = await read(stack, 11, 'notifications/list');
  await act(stack, 11, 'notifications/mark', { position: groups[1].position });
  return { root, below, deep, closed, answer, aside };
}

/** Without `whole`, only what files of single kinds carry. */
export async function observeCircle(stack, posts, { whole = true } = {}) {
  const seen = {};
  async function see(as, route, query) {
    const { status, json } = await stack.get(`/1.1/${route}.json`, { as, query });
    // A reply whose parent is deleted comes back from a file with no parent.
    const plain = (key, value) => (/^(?:in_reply_to|entities|follow_req)/.test(key) ? null : value);
    const name = `${route} ${new URLSearchParams(query)} as ${as}`;
    seen[name] = [status, JSON.stringify(json, whole ? undefined : plain)];
  }
  for (const as of CIRCLE) {
    for (const route of ['users/show', 'statuses/user_timeline', 'favorites/list'])
      await see(as, route, { user_id: as });
    await see(as, 'statuses/user_timeline', { user_id: 12 });
    await see(as, 'statuses/home_timeline');
    if (!whole) continue;
    for (const route of ['incoming', 'outgoing']) await see(as, `friendships/${route}`);
    for (const route of ['list', 'unread']) await see(as, `notifications/${route}`);
  }
  for (const id of Object.values(posts)) {
    for (const route of ['show', 'replies', 'conversation', 'favoriters/ids', 'retweeters/ids'])
      for (const as of [13, 15]) await see(as, `statuses/${route}`, { id });
    await see(13, 'statuses/favoriters/ids', { id, kind: 'wow' });
  }
  return seen;
}

/** 21, 22 and 23 are in the closed channel, which 24 has left. 25 is protected. */
const CLUB = range(21, 6).map(String);
const CLOSED = 'group:a, "b" ';
const CHANNELS = [CLOSED, 'tag:alps', 'tag:東京', 'film:9', 'film:none'];

/** Open and closed channels, and lists. Gives the posts by name. */
export async function populateChannels(stack) {
  async function say(as, status, channels, more) {
    const json = { status, channels, ...more };
    return succeeded(await stack.post('/1.1/statuses/update.json', { as, json })).json.id_str;
  }
  await act(stack, 'service', 'channels/update', { channel: CLOSED, closed: true });
  for (const user of [23, 21, 24, 22]) await admit(stack, user, CLOSED);
  for (const user of [26, 21]) await admit(stack, user, 'film:9');
  for (const user of [22, 26]) await admit(stack, user, 'tag:alps');
  await admit(stack, 24, 'film:none');
  await act(stack, 24, 'friendships/create', { user_id: 21 });

  const open = await say(21, '#Alps and #東京', ['film:9']);
  const only = await say(21, 'Only here', ['film:9'], { channels_only: true });
  const tags = range(0, 11).map((n) => `#t${n}`);
  const crowded = await say(
    23,
    tags.join(' '),
    range(0, 10).map((n) => `tag:n${n}`),
  );
  const secret = await say(24, 'Secret #alps', [CLOSED], { external_id: 2400 });
  const gap = await say(21, 'Gap', undefined, { in_reply_to_status_id: secret });
  const answer = await say(22, 'Answer', undefined, { in_reply_to_status_id: gap });
  const aside = await say(23, 'Aside', [CLOSED], { in_reply_to_status_id: open });
  const shy = await say(25, 'Shy #alps');
  await repost(stack, 23, open);
  for (const as of [24, 22]) await like(stack, as, secret);
  await act(stack, 21, `statuses/destroy/${gap}`);
  await act(stack, 24, 'channels/unfollow', { channel: CLOSED });
  await protect(stack, 25);

  for (const [as, name, mode, members, description = ''] of [
    [21, 'Empty', 'public', []],
    [21, 'Twin', 'public', [23, 22], AWKWARD],
    [22, '=1, "x" ', 'private', [25, 21, 24]],
    [21, 'Twin', 'private', [24, 21]],
    [21, 'Twin ', 'private', []],
  ]) {
    const { id_str: list_id } = await act(stack, as, 'lists/create', { name, mode, description });
    for (const user_id of members)
      await act(stack, as, 'lists/members/create', { list_id, user_id });
  }
  await drained(stack);
  return { open, only, crowded, secret, answer, aside, shy };
}

/** Without `whole`, only what files of single kinds carry: not the ids and times of lists. */
export async function observeChannels(stack, posts, { whole = true } = {}) {
  const seen = {};
  async function see(as, route, query, name = new URLSearchParams(query)) {
    const { status, json } = await stack.get(`/1.1/${route}.json`, { as, query });
    const plain = (key, value) => (/^in_reply_to|^entities|cursor/.test(key) ? null : value);
    seen[`${route} ${name} as ${as}`] = [status, JSON.stringify(json, whole ? undefined : plain)];
  }
  for (const as of CLUB) {
    for (const route of ['statuses/home_timeline', 'channels/following']) await see(as, route);
    await see(as, 'statuses/user_timeline', { user_id: as });
  }
  for (const as of [21, 24]) {
    for (const channel of CHANNELS)
      for (const route of ['show', 'timeline', 'followers/ids'])
        await see(as, `channels/${route}`, { channel });
    for (const id of Object.values(posts)) await see(as, 'statuses/show', { id });
  }
  for (const user_id of [21, 22]) {
    const { lists } = await read(stack, user_id, 'lists/ownerships', { user_id });
    seen[`lists ${user_id}`] = whole
      ? lists
      : lists.map(({ name, description, mode }) => [name, description, mode]);
    for (const [at, { id_str: list_id }] of lists.entries())
      for (const route of ['members', 'statuses'])
        for (const as of [user_id, 26]) await see(as, `lists/${route}`, { list_id }, [user_id, at]);
  }
  return seen;
}
