// Each library's own methods, over every route that it and Skein both have. Which those are is read
// from the library's source and Skein's table, so a route that becomes shared fails here until it is called.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { publicRoutes } from '../../dist/api/public/table.js';
import { endpointsOf } from '../../dist/api/routing/route.js';
import { fits } from '../harness/assert.js';
import { checkout } from '../harness/cli.js';
import { addFollowers, changeFollows, follow, range } from '../harness/graph.js';
import { act, drained, post } from '../harness/posts.js';
import { actingFor, idsOf, like, protect, read, repost, tryRead } from '../harness/social.js';
import { startStack } from '../harness/stack.js';
import { tweepy, twitterClient } from '../harness/twitter.js';
import { change } from '../maintenance/accounts/actions.js';

const stack = await startStack(t);

const nameOf = (path) =>
  path.replace(/^.*\/1\.1\/|\.json.*/g, '').replace(/\/(\d+|\{\w+\}|:\w+)$/, '/:id');
const namesIn = (text, pattern) =>
  [...new Set(Array.from(text.matchAll(pattern), ([, path]) => nameOf(path)))].sort();
const source = (path) => readFileSync(join(checkout, path), 'utf8');

const OURS = endpointsOf(publicRoutes).map(({ path }) => nameOf(path));
const THEIRS = {
  tweepy: namesIn(
    await tweepy(stack, 1, "__import__('inspect').getsource(tweepy.API)"),
    /'(?:GET|POST|DELETE)',\s+f?'([^']+)'/g,
  ),
  npm: namesIn(
    ['.read', '.write', '']
      .map((part) => source(`node_modules/twitter-api-v2/dist/cjs/v1/client.v1${part}.js`))
      .join(),
    /'([\w/:]+)\.json'/g,
  ),
};

function calledAll(t, library, urls) {
  const shared = THEIRS[library].filter((name) => OURS.includes(name));
  t.strictSame([...new Set(urls.map(nameOf))].sort(), shared, 'every shared route was called');
}

/** `me` has two fans, follows `friend`, has asked `shy`, and has muted `muted`. */
async function cast(base) {
  const [me, friend, shy, muted, other, ...fans] = range(base, 7).map(String);
  await addFollowers(stack, me, fans);
  await protect(stack, shy);
  for (const target of [friend, shy]) await follow(stack, me, target);
  await act(stack, me, 'mutes/users/create', { user_id: muted });
  const mine = await post(stack, me);
  const theirs = await post(stack, friend, { status: 'hello', in_reply_to_status_id: mine });
  await like(stack, me, mine);
  await drained(stack);
  return { me, friend, shy, muted, other, fans: fans.toReversed(), mine, theirs };
}

t.test('tweepy', async (t) => {
  const { me, friend, shy, muted, other, fans, mine, theirs } = await cast(100);
  const paged = (item, call) => `[${item} for x in tweepy.Cursor(api.${call}).items()]`;
  const [ids, objects] = ['str(x)', 'x.id_str'].map((item) => (call) => paged(item, call));
  const each = (call, item = 'x.id_str') => `[${item} for x in api.${call}]`;
  const inList = 'list_id=made.id';
  const steps = [
    ["api.update_profile(name='Ünï').name", 'Ünï'],
    ['api.verify_credentials().id_str', me],
    [`api.get_user(user_id=${me}).followers_count`, 2],
    [each(`lookup_users(user_id=[${fans}])`), fans],
    [ids('get_follower_ids, count=1'), fans],
    [objects('get_followers, count=1'), fans],
    [`api.create_friendship(user_id=${other}).following`, true],
    [ids('get_friend_ids, count=1'), [other, friend]],
    [objects('get_friends, count=1'), [other, friend]],
    [`api.destroy_friendship(user_id=${other}).following`, false],
    [each(`get_friendship(source_id=${me}, target_id=${friend})`, 'x.following'), [true, false]],
    [each(`lookup_friendships(user_id=[${fans[0]}])`, 'x.is_followed_by'), [true]],
    [ids('incoming_friendships'), []],
    [ids('outgoing_friendships'), [shy]],
    [`api.create_block(user_id=${other}).id_str`, other],
    [ids('get_blocked_ids'), [other]],
    [`api.destroy_block(user_id=${other}).id_str`, other],
    [`api.create_mute(user_id=${other}).id_str`, other],
    [`api.destroy_mute(user_id=${muted}).id_str`, muted],
    [ids('get_muted_ids'), [other]],
    [objects('home_timeline, count=1'), [theirs, mine]],
    [objects('user_timeline'), [mine]],
    [objects('mentions_timeline'), [theirs]],
    [`api.get_status(${theirs}, tweet_mode='extended').full_text`, 'hello'],
    [each(`lookup_statuses([${mine}, ${theirs}])`), [mine, theirs]],
    ["(said := api.update_status('ü & 😀')).text", 'ü & 😀'],
    ['api.destroy_status(said.id).text', 'ü & 😀'],
    [`api.retweet(${theirs}).retweeted_status.id_str`, theirs],
    [ids(`get_retweeter_ids, ${theirs}`), [me]],
    [each(`get_retweets(${theirs})`, 'x.user.id_str'), [me]],
    [`api.unretweet(${theirs}).retweet_count`, 0],
    [`api.create_favorite(${theirs}).favorited`, true],
    [`api.destroy_favorite(${mine}).favorited`, false],
    [objects('get_favorites'), [theirs]],
    ["(made := api.create_list('Alps')).mode", 'private'],
    [`api.update_list(${inList}, name='Peaks').name`, 'Peaks'],
    [`api.add_list_member(${inList}, user_id=${friend}).member_count`, 1],
    [`api.add_list_members(${inList}, user_id=[${fans}, ${other}]).member_count`, 4],
    [`api.remove_list_member(${inList}, user_id=${other}).member_count`, 3],
    [`api.remove_list_members(${inList}, user_id=[${fans}]).member_count`, 1],
    [`api.get_list(${inList}).user.id_str`, me],
    [each('get_lists()', 'x.name'), ['Peaks']],
    [paged('x.name', 'get_list_ownerships'), ['Peaks']],
    [objects(`get_list_members, ${inList}`), [friend]],
    [`api.get_list_member(${inList}, user_id=${friend}).id_str`, friend],
    [objects(`list_timeline, ${inList}`), [theirs]],
    [`api.destroy_list(${inList}).name`, 'Peaks'],
  ];
  const noting = "api.session.hooks['response'].append(lambda reply, **_: urls.append(reply.url))";
  const [urls, , ...results] = await tweepy(
    stack,
    me,
    `[urls := [], ${noting}, ${steps.map(([call]) => call)}]`,
  );
  for (const [at, [call, wanted]] of steps.entries()) t.strictSame(results[at], wanted, call);
  calledAll(t, 'tweepy', urls);
});

t.test('twitter-api-v2', async (t) => {
  const { me, friend, shy, muted, other, fans, mine, theirs } = await cast(200);
  const urls = [];
  const api = twitterClient(stack, me, (url) => urls.push(url));
  const gives = async (answer, wanted) => fits(t, await answer, wanted);
  async function lists(first, wanted, field = 'id_str') {
    const items = [];
    for await (const item of await first) items.push(item[field] ?? item);
    t.strictSame(items, wanted);
  }
  await gives(api.updateAccountProfile({ name: 'Ünï' }), { name: 'Ünï' });
  await gives(api.verifyCredentials(), { id_str: me });
  await gives(api.user({ user_id: me }), { followers_count: 2 });
  await lists(api.users({ user_id: fans }), fans);
  await lists(api.userFollowerIds({ count: 1 }), fans);
  await lists(api.userFollowerList({ count: 1 }), fans);
  await gives(api.createFriendship({ user_id: other }), { following: true });
  await lists(api.userFollowingIds({ count: 1 }), [other, friend]);
  await lists(api.userFriendList({ count: 1 }), [other, friend]);
  await gives(api.destroyFriendship({ user_id: other }), { following: false });
  await gives(api.friendship({ source_id: me, target_id: friend }), {
    relationship: { source: { following: true } },
  });
  await gives(api.friendships({ user_id: [friend] }), [{ connections: ['following'] }]);
  await lists(api.friendshipsIncoming(), []);
  await lists(api.friendshipsOutgoing(), [shy]);
  await lists(api.listMutedUserIds(), [muted]);
  await lists(api.homeTimeline({ count: 1 }), [theirs, mine]);
  await lists(api.userTimeline(me), [mine]);
  await lists(api.mentionTimeline(), [theirs]);
  await lists(api.favoriteTimeline(me), [mine]);
  await gives(api.singleTweet(theirs), { full_text: 'hello' });
  await lists(api.tweets([mine, theirs]), [mine, theirs]);
  const said = await api.reply('ü & 😀', theirs);
  await gives(api.deleteTweet(said.id_str), {
    full_text: 'ü & 😀',
    in_reply_to_status_id_str: theirs,
  });

  const { id_str: list_id } = await api.createList({ name: 'Alps' });
  await gives(api.updateList({ list_id, name: 'Peaks' }), { name: 'Peaks' });
  for (const user_id of [friend, [...fans, other]]) await api.addListMembers({ list_id, user_id });
  await gives(api.list({ list_id }), { member_count: 4 });
  for (const user_id of [other, fans]) await api.removeListMembers({ list_id, user_id });
  await lists(api.lists(), [list_id]);
  await lists(api.listOwnerships(), [list_id]);
  await lists(api.listMembers({ list_id }), [friend]);
  await gives(api.listGetMember({ list_id, user_id: friend }), { id_str: friend });
  await lists(api.listStatuses({ list_id }), [theirs]);
  await gives(api.removeList({ list_id }), { name: 'Peaks' });
  calledAll(t, 'npm', urls);
});

t.test('the manual says which of their routes Skein has, and which it lacks', async (t) => {
  const sections = source('docs/app/twitter.md').split(/^## /m);
  const listed = (heading) =>
    namesIn(
      sections.find((text) => text.startsWith(heading)),
      /`(\w+\/[\w/:]*)`/g,
    );
  const known = [...new Set(Object.values(THEIRS).flat())].sort();
  t.strictSame(
    listed('What Skein has'),
    known.filter((name) => OURS.includes(name)),
  );
  const lacking = listed('What it lacks');
  const isListed = (name) =>
    lacking.some((one) => name === one || (one.endsWith('/') && name.startsWith(one)));
  t.strictSame(
    known.filter(isListed),
    known.filter((name) => !OURS.includes(name)),
  );
});

t.test('a page of whole users is its page of ids, 20 by default and 200 at most', async (t) => {
  const others = range(1000, 205);
  await changeFollows(
    stack,
    others.flatMap((other) => [
      [other, 300],
      [300, other],
    ]),
  );
  await change(stack, 'suspend', others[200]);
  for (const side of ['followers', 'friends']) {
    const both = async (query, count) => {
      const { users, ...rest } = await read(stack, 1, `${side}/list`, { user_id: 300, ...query });
      const twin = await read(stack, 1, `${side}/ids`, { user_id: 300, ...query, count });
      t.strictSame({ ids: users.map(({ id }) => id), ...rest }, twin);
      return rest;
    };
    const second = await both({ cursor: (await both({}, 20)).next_cursor }, 20);
    await both({ cursor: second.previous_cursor, count: 3 }, 3);
    await both({ count: 5000 }, 200);
    t.strictSame(await tryRead(stack, 1, `${side}/list`, { user_id: others[200] }), [404, 50]);
  }
});

t.test('verify_credentials needs an active user', async (t) => {
  const route = 'account/verify_credentials';
  fits(t, await stack.get(`/1.1/${route}.json`, actingFor(400)), { json: { id_str: '400' } });
  t.strictSame(await tryRead(stack, undefined, route), [401, 215]);
  t.strictSame(await tryRead(stack, 'service', route), [400, 38]);
  await change(stack, 'suspend', 400);
  t.strictSame(await tryRead(stack, 400, route), [403, 64]);
});

t.test('a page of reposts is full of those that the viewer sees', async (t) => {
  const id = await post(stack, 500);
  const first = [await repost(stack, 501, id), await repost(stack, 502, id)].reverse();
  const shy = range(2000, 100);
  await Promise.all(shy.map((as) => repost(stack, as, id).then(() => protect(stack, as))));
  const reposts = async (as, query, of = id) =>
    idsOf(await read(stack, as, `statuses/retweets/${of}`, query));
  t.strictSame(await reposts(1), first);
  t.strictSame(
    await reposts(1, { count: 1 }, first[1]),
    [first[0]],
    'a repost stands for its original',
  );
  t.equal((await reposts('service')).length, 100);
  await protect(stack, 500);
  t.strictSame(await reposts(500), []);
});

t.test('one who is not in a list is 404', async (t) => {
  const { id_str: list_id } = await act(stack, 600, 'lists/create', { name: 'Empty' });
  t.strictSame(
    await tryRead(stack, 600, 'lists/members/show', { list_id, user_id: 1 }),
    [404, 109],
  );
  t.strictSame(await tryRead(stack, 1, 'lists/members/show', { list_id, user_id: 1 }), [404, 34]);
});
