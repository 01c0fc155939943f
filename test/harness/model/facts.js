// For when no model knows the outcome, as after a race: counts, notifications and timelines
// must agree with the lists. It needs a drained queue and no writes. A text mentions a user as `@u7`.
import assert from 'node:assert/strict';
import { slices } from '../../../dist/base/concurrency/batcher.js';
import { allIds } from '../graph.js';
import { idsOf, read, wholeNotifications, wholeTimeline } from '../social.js';
import { assertTimelinesAgree } from './fact-timelines.js';
import { gistOf, groupActs } from './groups.js';

const OWN_LISTS = {
  followers: 'followers/ids',
  friends: 'friends/ids',
  incoming: 'friendships/incoming',
  outgoing: 'friendships/outgoing',
  blocks: 'blocks/ids',
  mutes: 'mutes/users/ids',
};

const usersIn = async (stack, route, as, query) =>
  (await allIds(stack, `/1.1/${route}.json`, { as, query })).map(Number);

const eachOf = async (items, work) =>
  Object.fromEntries(await Promise.all(items.map(async (item) => [item, await work(item)])));

async function readPost(stack, status, reactions) {
  const id = status.id_str;
  const lists = await eachOf([...reactions, 'repost'], (kind) =>
    kind === 'repost'
      ? usersIn(stack, 'statuses/retweeters/ids', 'service', { id })
      : usersIn(stack, 'statuses/favoriters/ids', 'service', { id, kind }),
  );
  const replies = idsOf(await wholeTimeline(stack, 'service', 'statuses/replies', { id }));
  return { status, id, lists, replies };
}

/** Those of the posts that stand and are in no account's timeline. */
async function readAside(stack, ids, accounts, reactions) {
  const known = new Set(accounts.flatMap(({ posts }) => posts.map(({ id }) => id)));
  const aside = [];
  for (const some of slices(
    [...new Set(ids)].filter((id) => !known.has(id)),
    100,
  )) {
    for (const status of await read(stack, 'service', 'statuses/lookup', { id: some.join() })) {
      assert.notDeepEqual(status.channels, [], `${status.id_str} is in no timeline`);
      aside.push({ ...(await readPost(stack, status, reactions)), channelsOnly: true });
    }
  }
  return aside;
}

async function readAccount(stack, id, reactions) {
  const query = { user_id: id };
  const posts = [];
  for (const status of await wholeTimeline(stack, 'service', 'statuses/user_timeline', query)) {
    posts.push(await readPost(stack, status, reactions));
  }
  return {
    id,
    posts,
    channels: (await read(stack, id, 'channels/following')).channels,
    profile: await read(stack, 'service', 'users/show', query),
    ...(await eachOf(Object.keys(OWN_LISTS), (kind) => usersIn(stack, OWN_LISTS[kind], id))),
    reacted: await eachOf(reactions, async (kind) =>
      idsOf(await wholeTimeline(stack, 'service', 'favorites/list', { ...query, kind })),
    ),
  };
}

const sameSet = (found, wanted, what) =>
  assert.deepEqual({ [what]: found.toSorted() }, { [what]: wanted.toSorted() });

const isOriginal = ({ status }) => !status.retweeted_status;

function checkPost({ status, id, lists, replies }, all) {
  const { favorite_count: like, retweet_count: repost, reactions, reply_count } = status;
  const counts = { like, repost, ...reactions };
  for (const [kind, users] of Object.entries(lists)) {
    assert.equal(counts[kind] ?? 0, users.length, `the ${kind} count of ${id}`);
  }
  assert.equal(reply_count, replies.length, `the reply count of ${id}`);
  const answers = all.filter((post) => post.status.in_reply_to_status_id_str === id);
  sameSet(replies, idsOf(answers.map((post) => post.status)), `replies to ${id}`);
  if (status.retweeted_status) return;
  const reposts = all.filter((post) => post.status.retweeted_status?.id_str === id);
  sameSet(
    reposts.map((post) => post.status.user.id),
    status.user.protected ? [] : lists.repost,
    `reposts of ${id}`,
  );
}

function checkAccount(account, accounts, all) {
  const { id, profile, followers, friends, incoming, blocks, posts, reacted } = account;
  assert.deepEqual(
    [id, profile.followers_count, profile.friends_count, profile.statuses_count],
    [id, followers.length, friends.length, posts.length],
  );
  const naming = (kind) => accounts.filter((other) => other[kind].includes(id)).map((a) => a.id);
  sameSet(followers, naming('friends'), `followers of ${id}`);
  sameSet(incoming, naming('outgoing'), `requests to ${id}`);
  if (!profile.protected) sameSet(incoming, [], `requests to ${id}, who is public`);
  const apart = [...followers, ...incoming, ...new Set([...blocks, ...naming('blocks')])];
  sameSet(apart, [...new Set(apart)], `followers, requests and blocks of ${id}`);
  for (const [kind, ids] of Object.entries(reacted)) {
    const chosen = all.filter((post) => isOriginal(post) && post.lists[kind].includes(id));
    sameSet(ids, idsOf(chosen.map(({ status }) => status)), `the ${kind} list of ${id}`);
  }
}

/** Only a list's own acts have an order. Follows and requests are taken as of one day. */
function actsFor(account, accounts, all, closed) {
  const { id, followers, friends, incoming, blocks, mutes, channels } = account;
  const listed = (type, subject, actors) =>
    actors.map((actor, age) => ({ type, subject, actor, at: -age }));
  const closedIn = (status) => status.channels.find((name) => closed.includes(name));
  const originals = all
    .filter(isOriginal)
    .filter(({ status }) => !closedIn(status) || channels.includes(closedIn(status)));
  const told = originals.flatMap(({ status }) => {
    const isMention = new RegExp(`@u${id}\\b`).test(status.text);
    const type = status.in_reply_to_user_id === id ? 'reply' : isMention && 'mention';
    const isOpen = closedIn(status) || !status.user.protected || friends.includes(status.user.id);
    return type && isOpen ? listed(type, status.id_str, [status.user.id]) : [];
  });
  const reactions = originals
    .filter(({ status }) => status.user.id === id)
    .flatMap((post) =>
      Object.entries(post.lists).flatMap(([type, actors]) => listed(type, post.id, actors)),
    );
  const blockers = accounts.filter((other) => other.blocks.includes(id)).map((other) => other.id);
  const unheard = [id, ...blocks, ...mutes, ...blockers];
  return [
    ...listed('follow', '', followers),
    ...listed('follow_request', '', incoming),
    ...told,
    ...reactions,
  ].filter(({ actor }) => !unheard.includes(actor));
}

/** By key, with the days of follows and of requests joined. */
function summaryOf(groups) {
  const summary = {};
  for (const { key, count, users } of groups.map(gistOf)) {
    const joined = (summary[key.replace(/\d+-\d+-\d+$/, '')] ??= { count: 0, users: [] });
    joined.count += count;
    joined.users = [...joined.users, ...users].slice(0, 3);
  }
  return summary;
}

/**
 * `users` are active, and have to do only with each other. `posts` must have the ids of all that are
 * in channels alone, and `closed` the closed ones among `channels`. Gives the groups of those `types`.
 */
export async function assertFactsAgree(stack, users, options = {}) {
  const { reactions = ['like'], types, posts: ids = [], closed = [] } = options;
  const accounts = await Promise.all(users.map((id) => readAccount(stack, id, reactions)));
  const aside = await readAside(stack, ids, accounts, reactions);
  const all = [...accounts.flatMap(({ posts }) => posts), ...aside];
  await assertTimelinesAgree(stack, accounts, all, options);
  for (const post of all) checkPost(post, all);
  const found = [];
  for (const account of accounts) {
    checkAccount(account, accounts, all);
    const acts = actsFor(account, accounts, all, closed).filter(
      ({ type }) => types?.includes(type) ?? true,
    );
    const groups = await wholeNotifications(stack, account.id, { types: types?.join() });
    assert.deepEqual(
      { [account.id]: summaryOf(groups) },
      { [account.id]: summaryOf(groupActs(acts)) },
    );
    found.push(...groups);
  }
  return found;
}
