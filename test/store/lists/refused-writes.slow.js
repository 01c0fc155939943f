import t from 'tap';
import { followersOf, range } from '../../harness/graph.js';
import { startStack } from '../../harness/stack.js';

const stack = await startStack(t, { set: { 'hub.allowAddresses': '127.0.0.1' } });
const BAD = 666;
const writers = [...range(1, 10), BAD, ...range(11, 10)];
const expected = writers.map((user) => (user === BAD ? 500 : 200));

await stack.sql(`ALTER TABLE entries ADD CHECK (id <> ${BAD})`);
await stack.sql(`ALTER TABLE posts ADD CHECK (author <> ${BAD})`);
await stack.sql(`ALTER TABLE users ADD CHECK (id <> ${BAD})`);
await stack.sql(`ALTER TABLE hub_requests ADD CHECK (body NOT LIKE '%/callback/${BAD}%')`);

/** The statuses of one request by each writer, all sent together. */
const together = (path, optionsOf) =>
  Promise.all(
    writers.map(async (as) => (await stack.direct.post(path, { as, ...optionsOf(as) })).status),
  );

t.test('a write that SQL refuses fails alone', async (t) => {
  const follows = await together('/1.1/friendships/create.json', () => ({ form: { user_id: 99 } }));
  t.strictSame(follows, expected, 'follows');
  t.equal((await followersOf(stack, 99)).length, 20);

  const posts = await together('/1.1/statuses/update.json', () => ({ form: { status: 'hi' } }));
  t.strictSame(posts, expected, 'posts');
  t.equal((await stack.sql('SELECT 1 FROM posts')).length, 20, 'each is stored once');

  const profile = (as) => ({ form: { screen_name: `u${as}` } });
  t.strictSame(await together('/1.1/account/update_profile.json', profile), expected, 'profiles');
});

t.test('so does one among enough rows to be streamed', async (t) => {
  const batches = await together('/1.1/friendships/batch.json', (user) => {
    const changes = range(10_000 + user * 1000, 200).map((target_id) => ({
      action: 'create',
      source_id: user,
      target_id,
    }));
    return { as: 'service', json: { changes } };
  });
  t.strictSame(batches, expected);
});

t.test('and one request to the hub', async (t) => {
  const requests = await together('/hub', (user) => ({
    form: {
      'hub.mode': 'unsubscribe',
      'hub.topic': `${stack.settings.publicUrl}/feeds/1.atom`,
      'hub.callback': `${stack.url}/callback/${user}`,
    },
  }));
  t.strictSame(
    requests,
    expected.map((status) => (status === 200 ? 202 : status)),
  );
});
