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
  t.strictSame(await idsOf(as('2').followerUsers('1', { count: 1 })), ['2']);
  t.strictSame(await idsOf(as('2').friendUsers()), ['1']);
  fits(t, await owner.me(), { id: '1', protected: true });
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
  fits(t, await fan.reposts(id), [{ user: { id: '13' } }]);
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

t.test('channels', async (t) => {
  const [service, member] = [as('service'), as('40')];
  const { channels } = member;
  const group = 'group:a, b';
  fits(t, await service.channels.update(group, { closed: true }), { channel: group, closed: true });
  await failsWith(t, channels.follow(group), { status: 403, code: 179 });
  for (const actingFor of ['40', '41']) await service.with({ actingFor }).channels.follow(group);
  fits(t, await channels.follow('tag:Alps'), { channel: 'tag:alps', following: true });
  t.strictSame(await all(channels.following({ count: 1 })), ['tag:alps', group]);
  t.strictSame(await all(channels.followers(group, { count: 1 })), ['41', '40']);

  const first = await member.post({ status: 'one', channels: [group] });
  t.strictSame(first.channels, [group]);
  const [second] = await service.postMany([
    { user_id: '41', external_id: '41', channels: [group] },
  ]);
  t.strictSame(await idsOf(channels.timeline(group, { count: 1 })), [second.id, first.id]);
  t.strictSame(await all(channels.timelineIds(group, { min_id: first.id })), [
    { id: second.id, external_id: '41' },
  ]);
  await member.post({ status: '#alps', channels_only: true });
  t.strictSame(await all(member.userTimeline()), []);
  fits(t, await channels.show('tag:alps'), { statuses_count: 1, followers_count: 1 });
  t.strictSame(await channels.unfollow(group), { channel: group, closed: true, following: false });
});

t.test('curated lists', async (t) => {
  const { curatedLists: lists } = as('50');
  const large = '9007199254740993';
  await as('51').updateProfile({ screen_name: 'listed' });
  const older = await lists.create({ name: 'Older' });
  const { id } = await lists.create({ name: 'Newer', mode: 'public' });
  fits(t, await lists.update(id, { description: 'Few' }), {
    id,
    description: 'Few',
    mode: 'public',
  });
  t.strictSame(await idsOf(lists.ownedBy(undefined, { count: 1 })), [id, older.id]);
  t.strictSame(await idsOf(as('52').curatedLists.ownedBy('50')), [id]);

  await lists.addMember(id, { screen_name: 'listed' });
  await lists.addMembers(id, [large, '53', 54n]);
  await lists.removeMember(id, '53');
  t.equal((await lists.removeMembers(id, ['54'])).member_count, 2);
  t.strictSame(await idsOf(lists.members(id, { count: 1 })), [large, '51']);
  fits(t, await lists.member(id, large), { id: large });
  fits(t, await lists.newest(), [{ id }, { id: older.id }]);
  const posts = [(await as('51').post('one')).id, (await as(large).post('two')).id];
  t.strictSame(await idsOf(lists.timeline(id, { count: 1 })), posts.toReversed());
  t.strictSame(await idsOf(lists.timelineIds(id, { count: 1, min_id: '0' })), posts);
  t.equal((await lists.delete(id)).name, 'Newer');
  await failsWith(t, lists.show(id), { status: 404 });
  t.strictSame(await lists.show(older.id), older);
});
