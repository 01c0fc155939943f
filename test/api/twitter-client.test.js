import t from 'tap';
import { addFollowers, range } from '../harness/graph.js';
import { startStack } from '../harness/stack.js';
import { twitterClient } from '../harness/twitter.js';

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
