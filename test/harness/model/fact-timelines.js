// Homes, channels and curated lists, held to a World that is made of the facts as they were read.
import assert from 'node:assert/strict';
import { Kind } from '../../../dist/store/lists/list.js';
import { allIds } from '../graph.js';
import { timelinePages } from '../posts.js';
import { read } from '../social.js';
import { HOME_OPTIONS, idsOf, World } from './world.js';

function worldOf(accounts, posts, closed) {
  const world = new World();
  for (const { id, profile, friends, mutes, blocks, channels } of accounts) {
    for (const [relation, others] of Object.entries({ follows: friends, mutes, blocks })) {
      for (const other of others) world.set(relation, id, other, true);
    }
    for (const channel of channels) world.join(id, channel, true);
    if (profile.protected) world.protected.add(id);
  }
  for (const { id, status, channelsOnly } of posts) {
    const { user, channels, retweeted_status: original, in_reply_to_user_id: answered } = status;
    const closedIn = channels.find((name) => closed.includes(name));
    if (closedIn) assert.deepEqual([id, channels, channelsOnly], [id, [closedIn], true]);
    world.add({
      id,
      author: user.id,
      channels,
      channelsOnly,
      closedIn,
      original: original && { id: original.id_str, author: original.user.id },
      parent: answered === null ? undefined : { author: answered },
    });
  }
  return world;
}

/** `lists` are the ids of curated lists. */
export async function assertTimelinesAgree(stack, accounts, posts, options) {
  const { channels = [], closed = [], lists = [] } = options;
  const world = worldOf(accounts, posts, closed);
  const users = accounts.map(({ id }) => id);
  // A block or a mute of a suspended account still hides the replies to it, and no route lists those.
  const mutes = 'SELECT owner, id FROM hidden_entries WHERE kind = ? AND owner IN (?)';
  for (const { owner, id } of await stack.sql(mutes, [Kind.mutes, users])) {
    world.set('mutes', Number(owner), Number(id), true);
  }
  const bars = 'SELECT owner, id FROM entries WHERE kind = ? AND owner IN (?) AND id NOT IN (?)';
  for (const { owner, id } of await stack.sql(bars, [Kind.bars, users, users])) {
    world.set('blocks', Number(owner), Number(id), true);
  }

  // The first page fits a small window, and so shows what the writes left in the cache.
  async function assertIds(as, route, query, wanted) {
    const first = await read(stack, as, `${route}/ids`, { ...query, count: 5 });
    const pages = await timelinePages(stack, `/1.1/${route}/ids.json`, as, {
      ...query,
      count: 200,
    });
    const what = `${route} ${JSON.stringify(query)} as ${as}`;
    assert.deepEqual(
      [what, first.ids, pages.flatMap(({ ids }) => ids)],
      [what, idsOf(wanted).slice(0, 5), idsOf(wanted)],
    );
  }

  for (const user of users) {
    for (const query of HOME_OPTIONS) {
      await assertIds(user, 'statuses/home_timeline', query, world.home(user, query));
    }
  }
  for (const channel of channels) {
    const query = { channel };
    const inside = world.newestFirst((post) => world.isIn(channel, post));
    await assertIds('service', 'channels/timeline', query, inside);
    const members = users.filter((user) => world.isMember(user, channel)).map(String);
    const found = await allIds(stack, '/1.1/channels/followers/ids.json', { as: 'service', query });
    const { followers_count, statuses_count } = await read(
      stack,
      'service',
      'channels/show',
      query,
    );
    assert.deepEqual(
      [channel, found.toSorted(), followers_count, statuses_count],
      [channel, members.toSorted(), members.length, inside.length],
    );
  }
  for (const list_id of lists) {
    const { users: members } = await read(stack, 'service', 'lists/members', { list_id });
    const { member_count } = await read(stack, 'service', 'lists/show', { list_id });
    assert.equal(member_count, members.length, `the member count of ${list_id}`);
    const authors = users.filter((user) => members.some(({ id }) => id === user));
    assert.equal(authors.length, members.length, `the members of ${list_id} are active`);
    const wanted = world.newestFirst((post) => authors.includes(post.author) && !post.channelsOnly);
    await assertIds('service', 'lists/statuses', { list_id }, wanted);
  }
}
