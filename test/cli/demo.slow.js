import t from 'tap';
import { DEMO_STAR, seedDemo } from '../../dist/cli/stack/demo.js';
import { fits } from '../harness/assert.js';
import { groupsOf, pageOf, read, tryRead } from '../harness/social.js';
import { startStack } from '../harness/stack.js';

t.test('the demo data shows each feature, also after a second run', async (t) => {
  const stack = await startStack(t);
  for (let run = 0; run < 2; run++) await seedDemo(stack, new AbortController().signal);
  const types = (await groupsOf(stack, DEMO_STAR)).map(([key]) => key.split(':')[0]);
  t.strictSame([...new Set(types)].sort(), ['follow', 'like', 'mention', 'reply', 'repost']);

  const home = await read(stack, DEMO_STAR, 'statuses/home_timeline');
  fits(t, await read(stack, DEMO_STAR, 'statuses/conversation', { id: home[1].id_str }), [
    { favorited: true, reply_count: 0 },
    { reply_count: 1 },
    { favorite_count: 4, retweet_count: 1, reply_count: 1 },
  ]);

  const { user: kit } = home.find(({ user }) => user.protected);
  fits(t, kit, { screen_name: 'demo_kit', followers_count: 1 });
  const [asker] = await pageOf(stack, kit.id_str, 'friendships/incoming');
  const query = { user_id: kit.id_str };
  t.strictSame(await tryRead(stack, asker, 'statuses/user_timeline', query), [403, 179]);

  const { channels } = await read(stack, DEMO_STAR, 'channels/following');
  t.strictSame(channels.sort(), ['group:ramblers', 'tag:walks']);
  const inHome = home.flatMap((status) => status.channels);
  t.strictSame(inHome, ['group:ramblers', 'tag:walks', 'tag:walks']);
  const group = { channel: 'group:ramblers' };
  t.strictSame(await tryRead(stack, kit.id_str, 'channels/timeline', group), [403, 179]);
  const { lists } = await read(stack, DEMO_STAR, 'lists/ownerships');
  fits(t, lists, [{ name: 'Walkers', mode: 'public', member_count: 3 }]);
});
