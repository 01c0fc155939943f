import { SkeinClient } from 'skein';
import t from 'tap';
import { failsWith, fits } from '../harness/assert.js';
import { drained } from '../harness/posts.js';
import { startStack } from '../harness/stack.js';

const stack = await startStack(t, { set: { 'reactions.kinds': 'like,wow,five_str' } });
const as = (user) => new SkeinClient({ url: stack.url, token: stack.token(user) });

async function all(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}
const idsOf = async (iterable) => (await all(iterable)).map(({ id }) => id);

t.test('a private account', async (t) => {
  const owner = as('1');
  fits(t, await owner.updateProfile({ protected: true, data: 'plain' }), {
    protected: true,
    data: 'plain',
  });
  t.equal((await owner.updateProfile({ name: 'One' })).data, 'plain');
  t.equal((await owner.updateProfile({ data: null })).data, undefined);
  for (const id of ['2', '3', '4']) t.ok((await as(id).follow('1')).follow_request_sent);
  t.strictSame(await all(owner.incomingRequests({ count: 2 })), ['4', '3', '2']);
  t.strictSame(await all(as('2').outgoingRequests()), ['1']);
  await owner.acceptRequest('2');
  await owner.denyRequest('3');
  await as('4').unfollow('1');
  t.strictSame(await all(owner.incomingRequests()), []);
  t.strictSame(await all(as('2').followers('1')), ['2']);
  t.equal((await owner.removeFollower('2')).id, '2');
  await failsWith(t, as('2').userTimeline('1').page(), { status: 403, code: 179 });
});

t.test('reactions', async (t) => {
  const { id } = await as('10').post({ external_id: '77' });
  const fan = as('11');
  fits(t, await fan.react(id), { favorite_count: 1, favorited: true });
  await as('12').react({ external_id: '77' });
  await fan.react(id, 'five_str');
  t.strictSame((await fan.react(id, 'wow')).reactions, { wow: 1, five_str: 1 });
  await as('13').repost(id);
  t.strictSame(await all(fan.reactors(id, { count: 1 })), ['12', '11']);
  t.strictSame(await all(fan.reactors(id, { kind: 'wow' })), ['11']);
  t.strictSame(await all(fan.reposters({ external_id: '77' })), ['13']);
  t.strictSame(await idsOf(fan.favorites()), [id]);
  t.strictSame(await all(fan.favoriteIds('12')), [{ id, external_id: '77' }]);
  t.strictSame(await all(fan.favorites('12', { kind: 'wow' })), []);
  fits(t, await fan.undoReaction(id, 'wow'), { favorited: true, own_reactions: ['five_str'] });
  fits(t, await fan.undoReaction(id), { favorited: false, favorite_count: 1 });
});

t.test('threads, downward and upward', async (t) => {
  const client = as('20');
  await as('21').updateProfile({ screen_name: 'named' });
  const answer = async (to) =>
    (await client.post({ status: '@named', in_reply_to_status_id: to })).id;
  const root = await answer();
  const direct = [];
  while (direct.length < 4) direct.push(await answer(root));
  const deep = await answer(direct[0]);
  const thread = [root, ...direct, deep];
  t.equal((await client.status(deep)).conversation_id, root);

  const listings = {
    replies: [direct, (query) => client.replies(root, query)],
    replyIds: [direct, (query) => client.replyIds(root, query)],
    conversation: [thread, (query) => client.conversation(deep, query)],
    conversationIds: [thread, (query) => client.conversationIds(deep, query)],
    userTimelineIds: [thread, (query) => client.userTimelineIds('20', query)],
    home: [thread, (query) => client.home(query)],
    mentionIds: [thread, (query) => as('21').mentionIds(query)],
  };
  for (const [name, [ids, open]] of Object.entries(listings)) {
    t.strictSame(await idsOf(open({ count: 2 })), [...ids].reverse(), name);
    t.strictSame(await idsOf(open({ count: 2, min_id: '0' })), ids, `${name} climbs`);
    const between = open({ count: 1, min_id: ids[0], max_id: ids[2] });
    t.strictSame(await idsOf(between), ids.slice(1, 3), `${name} climbs as far as max_id`);
  }
  const page = await client.conversation(root, { count: 2, min_id: root }).page();
  fits(t, page, { statuses: [{ id: direct[1] }, { id: direct[0] }], next_max_id: null });
});

t.test('notifications', async (t) => {
  const owner = as('30');
  const { id } = await owner.post('hello');
  await as('31').follow('30');
  await as('31').repost(id);
  await as('32').react(id);
  await drained(stack);
  const groups = await all(owner.notifications({ count: 2 }));
  fits(t, groups, [
    { type: 'like', users: [{ id: '32' }], status: { id }, unread: true },
    { type: 'repost' },
    { type: 'follow' },
  ]);
  const { next_cursor: cursor } = await owner.notifications({ count: 2 }).page();
  t.strictSame(await all(owner.notifications({ cursor })), groups.slice(2));
  t.strictSame(await all(owner.notifications({ types: ['like', 'repost'] })), groups.slice(0, 2));
  t.equal(await owner.unreadCount(), 3);
  t.equal(await owner.markRead(groups[1].position), 1);
});

t.test("a lookup of an application's lists", async (t) => {
  const service = as('service');
  await service.addToList('saved', '1', ['5', '6']);
  t.strictSame(await service.lookupLists('saved', ['1', 2n], '5'), [
    { owner_id: '1', total_count: 2, contains: true },
    { owner_id: '2', total_count: 0, contains: false },
  ]);
});
