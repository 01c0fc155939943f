import t from 'tap';
import { act } from '../../harness/posts.js';
import { feedOf, hubCounts, startHub, subscribed } from './subscribers.js';

const stack = await startHub(t, { 'hub.maxPerTopic': 2 });
const rename = (user, screen_name) => act(stack, user, 'account/update_profile', { screen_name });
const refusalOf = ({ gets }) => gets.at(-1)['hub.reason'];
const TOO_MANY = 'There are too many subscriptions (hub.maxPerTopic).';

await rename(60, 'Kelly');
const first = await subscribed(t, stack, feedOf(stack, 60));
await subscribed(t, stack, feedOf(stack, 'kelly'));

t.test("every URL of a user's feed counts towards one limit", async (t) => {
  const topics = [
    `${feedOf(stack, 60)}?a=1`,
    feedOf(stack, '060'),
    feedOf(stack, 'KELLY'),
    feedOf(stack, 60, 'rss'),
    feedOf(stack, 60).replace('//', '//someone@'),
  ];
  for (const topic of topics) {
    t.equal(refusalOf(await subscribed(t, stack, topic)), TOO_MANY, topic);
  }
  t.equal((await hubCounts(stack)).subscriptions, 2);
  t.equal(refusalOf(await first.subscribe()), undefined, 'a renewal passes');
});

t.test('a renewal counts anew if its name has changed hands', async (t) => {
  await rename(61, 'lee');
  const subscriber = await subscribed(t, stack, feedOf(stack, 'lee'));
  t.equal(refusalOf(subscriber), undefined, 'another user has a limit of their own');
  await rename(61, 'leigh');
  await rename(60, 'lee');
  t.equal(refusalOf(await subscriber.subscribe()), TOO_MANY);
  t.equal((await hubCounts(stack)).subscriptions, 2);
});
