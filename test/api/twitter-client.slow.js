import { createServer } from 'node:http';
import t from 'tap';
import { failsWith } from '../harness/assert.js';
import { addFollowers, follow, range } from '../harness/graph.js';
import { act, post, postMany } from '../harness/posts.js';
import { protect, repost } from '../harness/social.js';
import { startStack } from '../harness/stack.js';
import { tweepy, twitterClient } from '../harness/twitter.js';
import { listen } from '../module/peers.js';

const stack = await startStack(t);

t.test('twitter-api-v2 pages a list of 12,345', async (t) => {
  const followers = range(0, 12_345).map((index) => 10n ** 18n + BigInt(index) * 7919n);
  await addFollowers(stack, 1, followers);
  for (const pass of ['cold', 'warm']) {
    let page = await twitterClient(stack, 2).userFollowerIds({ user_id: '1' });
    const ids = [...page.ids];
    while (!page.done) ids.push(...(page = await page.next()).ids);
    t.strictSame(ids.join(), followers.toReversed().join(), pass);
  }
});

async function pagedThrough(first, field) {
  const items = [];
  for await (const item of await first) items.push(field ? item[field] : item);
  return items;
}

const gist = ({ favorited, favorite_count }) => [favorited, favorite_count];
const npm = (as) => twitterClient(stack, as);
const pythonGist = (as, call) =>
  tweepy(stack, as, `[[s.favorited, s.favorite_count] for s in [api.${call}]][0]`);
const pythonItems = (as, item, cursor) =>
  tweepy(stack, as, `[${item} for item in tweepy.Cursor(api.${cursor}).items()]`);

/** Each act by a library's own method and paging. twitter-api-v2 has only get and post for three. */
const LIBRARIES = {
  'twitter-api-v2': {
    like: async (as, id) => gist(await npm(as).post('favorites/create.json', { id })),
    unlike: async (as, id) => gist(await npm(as).post('favorites/destroy.json', { id })),
    likes: (as, user) => pagedThrough(npm(as).favoriteTimeline(user, { count: 2 }), 'id_str'),
    reposters: async (as, id) =>
      (await npm(as).get('statuses/retweeters/ids.json', { id, stringify_ids: true })).ids,
    incoming: (as) => pagedThrough(npm(as).friendshipsIncoming()),
    outgoing: (as) => pagedThrough(npm(as).friendshipsOutgoing()),
  },
  tweepy: {
    like: (as, id) => pythonGist(as, `create_favorite(${id})`),
    unlike: (as, id) => pythonGist(as, `destroy_favorite(${id})`),
    likes: (as, user) => pythonItems(as, 'item.id_str', `get_favorites, user_id=${user}, count=2`),
    reposters: (as, id) => pythonItems(as, 'str(item)', `get_retweeter_ids, ${id}, count=2`),
    incoming: (as) => pythonItems(as, 'str(item)', 'incoming_friendships'),
    outgoing: (as) => pythonItems(as, 'str(item)', 'outgoing_friendships'),
  },
};

for (const [index, [name, library]] of Object.entries(LIBRARIES).entries()) {
  const [author, closed, ...fans] = range(100 * (index + 1), 5).map(String);
  const [fan, other] = fans;

  t.test(`${name} likes, unlikes and lists likes`, async (t) => {
    const ids = await postMany(stack, Array(4).fill(author));
    for (const id of ids) t.strictSame(await library.like(fan, id), [true, 1]);
    t.strictSame(await library.like(other, ids[1]), [true, 2]);
    t.strictSame(await library.unlike(fan, ids[1]), [false, 1]);
    t.strictSame(await library.likes(other, fan), [ids[3], ids[2], ids[0]]);
  });

  t.test(`${name} lists reposters`, async (t) => {
    const id = await post(stack, author);
    for (const as of fans) await repost(stack, as, id);
    t.strictSame(await library.reposters(author, id), fans.toReversed());
  });

  t.test(`${name} sees pending requests`, async (t) => {
    await protect(stack, closed);
    for (const as of fans) await follow(stack, as, closed);
    t.strictSame(await library.incoming(closed), fans.toReversed());
    t.strictSame(await library.outgoing(fan), [closed]);
  });
}

t.test('tweepy keeps a list', async (t) => {
  const [owner, stranger, ...members] = range(300, 7);
  const call = (expression) => tweepy(stack, owner, expression);
  const fields = 'l.id_str, l.name, l.description, l.mode, l.member_count, l.user.id';
  /** Makes the calls in order, in one run of Python. */
  const lists = (...calls) =>
    call(`[[${fields}] for l in [${calls.map((one) => `api.${one}`)}] if l.created_at.year]`);
  await act(stack, members[4], 'account/update_profile', { screen_name: 'last' });
  const posts = await postMany(stack, [...members, stranger, ...members]);

  const made = await lists(
    "create_list('Alps', description='Über 4000')",
    "create_list('Films', mode='public')",
    "create_list('Food')",
  );
  const [id, films, food] = made.map(([id]) => id);
  const named = `list_id=${id}`;
  const peaks = (count) => [id, 'Peaks', 'Über 4000', 'public', count, owner];
  t.strictSame(made.slice(0, 2), [
    [id, 'Alps', 'Über 4000', 'private', 0, owner],
    [films, 'Films', '', 'public', 0, owner],
  ]);
  t.strictSame(
    await lists(
      `update_list(${named}, name='Peaks', mode='public')`,
      `add_list_member(${named}, user_id=${members[0]})`,
      `add_list_members(${named}, user_id=[${members.slice(1, 4)}])`,
      `add_list_member(${named}, screen_name='last')`,
      `remove_list_member(${named}, user_id=${members[1]})`,
      `get_list(${named})`,
    ),
    [0, 1, 4, 5, 4, 4].map(peaks),
  );

  const owned = (as) =>
    pythonItems(as, 'item.id_str', `get_list_ownerships, user_id=${owner}, count=1`);
  t.strictSame(await owned(owner), [food, films, id]);
  t.strictSame(await owned(stranger), [films, id]);
  t.strictSame(
    await pythonItems(stranger, 'item.id', `get_list_members, ${named}, count=3`),
    members.toSpliced(1, 1).toReversed(),
  );
  t.strictSame(
    await pythonItems(stranger, 'item.id_str', `list_timeline, ${named}, count=3`),
    posts.filter((_, at) => ![1, 5, 7].includes(at)).toReversed(),
  );

  t.strictSame(await lists(`destroy_list(${named})`), [peaks(4)]);
  await failsWith(t, call(`api.get_list(${named})`), { message: /tweepy\.errors\.NotFound/ });
});

t.test('neither library can reach another server', async (t) => {
  const server = createServer((_request, response) => response.end('{}'));
  let connections = 0;
  server.on('connection', () => connections++);
  const { address } = await listen(t, server);
  const prefix = `http://${address}/1.1/`;
  t.equal((await npm(1).get('users/show.json', { user_id: 1 }, { prefix })).id_str, '1');
  await failsWith(t, tweepy(stack, 1, `api.session.get('${prefix}')`), {
    message: /is not the stack/,
  });
  t.equal(connections, 0);
});
