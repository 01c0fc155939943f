import { inspect } from 'node:util';
import { SkeinClient, SkeinError } from 'skein';
import t from 'tap';
import { failsWith, fits, lacks } from '../harness/assert.js';
import { drained } from '../harness/posts.js';
import { startStack } from '../harness/stack.js';

const stack = await startStack(t);
const service = new SkeinClient({ url: `${stack.url}/`, token: stack.token('service') });
const as = (user) => new SkeinClient({ url: stack.url, token: async () => stack.token(user) });

const LARGEST = '9223372036854775807';
const ODD = '9007199254740993';

async function all(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}
const idsOf = async (iterable) => (await all(iterable)).map(({ id }) => id);

t.test('follows, with exact ids and cursors', async (t) => {
  const fans = Array.from({ length: 7 }, (_, index) => BigInt(ODD) + BigInt(index));
  const changes = fans.map((source_id) => ({ action: 'create', source_id, target_id: LARGEST }));
  t.equal((await service.changeFollows(changes))[0].id, LARGEST);
  const newestFirst = fans.map(String).reverse();
  const followers = service.followers(LARGEST, { count: 3 });
  t.strictSame(await all(followers), newestFirst);
  const pages = await all(followers.pages());
  t.strictSame(
    pages.map(({ ids }) => ids.length),
    [3, 3, 1],
  );
  const rest = service.followers(LARGEST, { count: 3, cursor: pages[0].next_cursor });
  t.strictSame(await all(rest), newestFirst.slice(3), 'resumed from a cursor');

  await as(LARGEST).updateProfile({ screen_name: 'étoile' });
  t.equal((await as(ODD).unfollow({ screen_name: 'étoile' })).followers_count, 6);
  await service.with({ actingFor: ODD }).follow('5');
  t.strictSame(await all(as(ODD).friends()), ['5']);
  t.equal((await service.user({ screen_name: 'étoile' })).id, LARGEST);
  t.strictSame(await idsOf(await service.users([ODD, 5n])), [ODD, '5']);
});

t.test('how users are related', async (t) => {
  await as('40').follow(ODD);
  await as(ODD).follow('40');
  await as(ODD).follow('41');
  await as('41').updateProfile({ screen_name: 'related' });
  t.strictSame(await all(as('40').knownFollowers({ screen_name: 'related' })), [ODD]);
  t.strictSame(await all(as('40').mutuals()), [ODD]);
  fits(t, await as(ODD).relationship({ screen_name: 'related' }), {
    source: { id: ODD, following: true, followed_by: false, blocking: false },
    target: { id: '41', following: false, followed_by: true },
  });
  fits(t, await service.relationship(ODD, '41'), { source: { id: '41', blocking: null } });
  fits(t, await as('40').connections([ODD, 41n]), [
    { id: ODD, connections: ['following', 'followed_by'] },
    { id: '41', connections: ['none'] },
  ]);
  await t.rejects(as('40').connections([2 ** 53]), /Pass ids as strings/);
  fits(t, await service.call('GET friends/ids/:user', { user: '40', stringify_ids: true }), {
    ids: [ODD],
    next_cursor: '0',
  });
});

t.test('blocks and mutes', async (t) => {
  const user = as('10');
  await user.block(ODD);
  await user.mute(LARGEST);
  t.strictSame([await all(user.blocks()), await all(user.mutes())], [[ODD], [LARGEST]]);
  await failsWith(t, as(ODD).follow('10'), { status: 403, code: 162, temporary: false });
  await user.unblock(ODD);
  await user.unmute(LARGEST);
  t.strictSame([await all(user.blocks()), await all(user.mutes())], [[], []]);
});

t.test('id lists', async (t) => {
  fits(t, await service.addToList('likes', ODD, ['1', 2n, LARGEST]), { added: 3, total_count: 3 });
  fits(t, await service.removeFromList('likes', ODD, ['2', '8']), { removed: 1, total_count: 2 });
  t.strictSame(await all(service.list('likes', ODD, { order: 'asc', count: 1 })), ['1', LARGEST]);
  await failsWith(t, service.list('a/b?', ODD).page(), { status: 400, message: /kind/ });
});

t.test('posts', async (t) => {
  const data = { id: 1.5, id_str: 'mine' };
  const draft = { status: 'a & b=ü', data, external_id: ODD, idempotency_key: 'once' };
  const post = await as(LARGEST).post(draft);
  fits(t, post, { text: draft.status, external_id: ODD, user: { id: LARGEST } });
  t.strictSame(post.data, data);
  await failsWith(t, as(LARGEST).post({ status: 'other', idempotency_key: 'once' }), {
    status: 409,
  });
  t.equal((await service.status({ external_id: ODD })).id, post.id);

  const reply = await as('20').post({
    status: '@étoile',
    in_reply_to_status_id: post.id,
    data: 'x',
  });
  fits(t, reply, { in_reply_to_status_id: post.id, in_reply_to_user_id: LARGEST, data: 'x' });
  t.strictSame(await idsOf(as(LARGEST).mentions()), [reply.id]);
  const repost = await as('20').repost(post.id);
  fits(t, repost.retweeted_status, { id: post.id, user: { id: LARGEST } });
  await as('20').undoRepost(post.id);
  await as('20').deletePost(reply.id);
  t.strictSame(await idsOf(await service.statuses([post.id, reply.id, repost.id])), [post.id]);
});

t.test('timelines', async (t) => {
  await as('30').follow('31');
  const drafts = Array.from({ length: 205 }, (_, n) => ({ user_id: '31', external_id: `${n}` }));
  const ids = (await idsOf(await service.postMany(drafts))).reverse();
  await drained(stack);
  for (const count of [undefined, 41, 1000]) {
    t.strictSame(await idsOf(as('30').home({ count })), ids, `statuses by ${count}`);
    t.strictSame(await idsOf(as('30').homeIds({ count })), ids, `ids by ${count}`);
  }
  const range = { max_id: ids[2], since_id: ids[6], count: 2 };
  t.strictSame(await idsOf(service.userTimeline('31', range)), ids.slice(2, 6));
  t.strictSame(
    await all(service.userTimelineIds('31', range)),
    [2, 3, 4, 5].map((at) => ({ id: ids[at], external_id: String(204 - at) })),
  );
});

t.test('refusals', async (t) => {
  const error = await new SkeinClient({ url: stack.url }).follow('1').catch((error) => error);
  t.ok(error instanceof SkeinError);
  fits(t, error, { status: 401, code: 215, message: /token/ });
  await failsWith(t, as('1').with({ actingFor: '2' }).follow('3'), { status: 403, code: 220 });
  await t.rejects(as('1').follow(2 ** 53), /Pass ids as strings/);
  await t.rejects(service.user(2 ** 53), /Pass ids as strings/);
  lacks(t, inspect(service, { depth: 5 }), /eyJ/, 'a logged client shows no token');
});
