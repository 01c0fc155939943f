import t from 'tap';
import { followersOf, friendsOf, range, whenWarm } from '../../harness/graph.js';
import { startStack, until } from '../../harness/stack.js';

const stack = await startStack(t);

for (const [index, victim] of ['control', 'mysql', 'memcached', 'nginx'].entries()) {
  t.test(`no acknowledged follow is lost or doubled when ${victim} is killed`, async (t) => {
    const user_id = index + 1;
    await whenWarm(stack, '/1.1/followers/ids.json', { query: { user_id } });
    const acknowledged = [];
    const doubtful = [];
    let next = 100_000 * user_id;
    let running = true;

    const tryToFollow = async (as) => {
      const options = { as, form: { user_id } };
      const reply = await stack.post('/1.1/friendships/create.json', options).catch(() => {});
      return reply?.status === 200;
    };
    const writers = range(0, 8).map(async () => {
      while (running) {
        const follower = next++;
        if (await tryToFollow(follower)) {
          acknowledged.push(follower);
        } else {
          doubtful.push(follower);
          await until(() => tryToFollow(follower), 'the repeated follow to succeed');
        }
      }
    });
    await until(() => acknowledged.length > 300);
    await stack.kill(victim);
    const beforeRecovery = acknowledged.length;
    await until(() => acknowledged.length > beforeRecovery + 300);
    running = false;
    await Promise.all(writers);

    const first = await whenWarm(stack, '/1.1/followers/ids.json', { query: { user_id } });
    const expected = [...acknowledged, ...doubtful].map(String).sort();
    t.strictSame((await followersOf(stack, user_id)).sort(), expected);
    t.equal(first.json.total_count, expected.length);
    for (const follower of doubtful) t.strictSame(await friendsOf(stack, follower), [`${user_id}`]);
  });
}

t.test('a commit whose writer died before settling reaches the cache', async (t) => {
  const options = { query: { user_id: 9 } };
  await whenWarm(stack, '/1.1/followers/ids.json', options);
  stack.freeze('memcached');
  const lost = stack.post('/1.1/friendships/create.json', { as: 77, form: { user_id: 9 } });
  await until(async () => (await stack.sql('SELECT 1 FROM entries WHERE owner = 9')).length);
  stack.freeze('control');
  const killed = stack.kill('control');
  await lost;
  stack.thaw('memcached');
  await killed;
  t.strictSame((await whenWarm(stack, '/1.1/followers/ids.json', options)).json.ids, [77]);
});
