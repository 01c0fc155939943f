// Whole pages: the module gives the service's bytes, and both give what SQL says.
import t from 'tap';
import { fits } from '../harness/assert.js';
import { follow, fromModule, range, succeeded, whenWarm } from '../harness/graph.js';
import { evictKeys, memcachedKeys } from '../harness/memcached.js';
import { act, drained, post } from '../harness/posts.js';
import { admit, idsOf, like, pageOf, protect, read, repost } from '../harness/social.js';
import { seededRandom, startStack, until } from '../harness/stack.js';
import { AWKWARD_IDS } from '../harness/text-ids.js';
import { change } from '../maintenance/accounts/actions.js';

const HOME = '/1.1/statuses/home_timeline.json';
const SHOW = '/1.1/statuses/show.json';
const TEXTS = [
  'plain',
  'a "quote" \\ \n\t\u0001 \u2028 🧶 #alps',
  '@name0 @name1 @name2 see https://example.com/a?b=1',
  '</script>',
];
const gist = ({ status, text, headers }) => ({ status, text, etag: headers.etag });

const [numbers, texts] = await Promise.all([
  startStack(t, { set: { reads: 'public', 'reactions.kinds': 'like,wow,sad' } }),
  startStack(t, { set: { ids: 'text', reads: 'public' }, cacheNodes: 2 }),
]);

/** The service's answer, which the module must give too if it is a page. */
async function agree(t, stack, path, options) {
  const wanted = await stack.direct.get(path, options);
  const found =
    wanted.status === 200 ? await whenWarm(stack, path, options) : await stack.get(path, options);
  t.strictSame(gist(found), gist(wanted), `${path} ${JSON.stringify(options)}`);
  return wanted;
}

async function wander(t, stack, users, kinds) {
  const random = seededRandom(`cards ${users[0]}`);
  const posts = [];
  const [user, anyPost] = [() => random.pick(users), () => random.pick(posts.slice(-12))];
  const write = async (route, form, as = user()) =>
    (await stack.post(`/1.1/${route}.json`, { as, form })).json;
  const made = (status) =>
    status.id_str && posts.push({ id: status.id_str, as: status.user.id_str });
  const newPost = async (form) =>
    made(await write('statuses/update', { status: random.pick(TEXTS), ...form }));
  const byAuthor = (route, form, { id, as } = anyPost()) => write(route, { id, ...form }, as);
  const ofPost = (route, form) => write(route, { id: anyPost().id, ...form });
  const ofUser = (route) => () => write(route, { user_id: user() });
  const steps = [
    () => newPost({ data: '{"a": [1,\n2]}', external_id: posts.length + 1e6 * random.below(1e6) }),
    () => newPost({ in_reply_to_status_id: anyPost().id }),
    () => newPost({ channels: 'group:club' }),
    () => write('notifications/mark', { position: random.below(60) }),
    async () => made(await ofPost('statuses/retweet')),
    async () => made(await ofPost('statuses/retweet')),
    () => ofPost('statuses/unretweet'),
    () => ofPost('favorites/create', { kind: random.pick(kinds) }),
    () => ofPost('favorites/create', { kind: random.pick(kinds) }),
    () => ofPost('favorites/destroy', { kind: random.pick(kinds) }),
    () => byAuthor('statuses/edit', { status: `${random.pick(TEXTS)}!` }),
    () => byAuthor('statuses/destroy'),
    () =>
      write('account/update_profile', {
        screen_name: `name${random.below(9)}`,
        data: '{"x":"\\""}',
      }),
    () => write('account/update_profile', { protected: random.chance(0.4) }),
    ...[
      'friendships/create',
      'friendships/accept',
      'friendships/destroy',
      'blocks/destroy',
      'mutes/users/create',
      'mutes/users/destroy',
    ].map(ofUser),
    () => (random.chance(0.4) ? ofUser('blocks/create')() : undefined),
  ];
  succeeded(
    await stack.post('/1.1/channels/update.json', {
      as: 'service',
      form: { channel: 'group:club', closed: true },
    }),
  );
  for (const one of users.slice(0, 2)) await admit(stack, one, 'group:club');
  for (const one of users)
    for (const other of users) if (one !== other) await follow(stack, one, other);
  for (const [at, as] of users.entries())
    await write('account/update_profile', { screen_name: `name${at}` }, as);
  for (const status of TEXTS) await newPost({ status });

  for (let round = 0; round < 90; round++) {
    await random.pick(steps)();
    await drained(stack);
    const tweet_mode = random.pick([undefined, 'extended', 'compat']);
    const as = random.pick([user(), user(), user(), 'service', undefined]);
    const edge = { [random.pick(['since_id', 'max_id', 'min_id', 'none', 'none'])]: anyPost().id };
    const range = {
      tweet_mode,
      count: random.pick([2, 20]),
      replies: random.pick(['all', 'followed']),
      exclude_replies: random.chance(0.2),
      ...edge,
    };
    const home = await agree(t, stack, HOME, { as: user(), query: range });
    t.equal(home.status, 200);
    await agree(t, stack, SHOW, { as, query: { id: anyPost().id, tweet_mode } });
    await agree(t, stack, '/1.1/users/lookup.json', {
      as,
      query: { user_id: [user(), user(), user()].join() },
    });
    const { json: owner } = await agree(t, stack, '/1.1/users/show.json', {
      as,
      query: { user_id: user() },
    });
    const named =
      owner.screen_name && random.chance(0.5)
        ? { screen_name: owner.screen_name.toUpperCase() }
        : { user_id: owner.id_str };
    await agree(t, stack, `/1.1/users/${random.pick(['show', 'lookup'])}.json`, {
      as,
      query: named,
    });
    await agree(
      t,
      stack,
      `/1.1/${random.pick(['followers', 'friends'])}/${random.pick(['list', 'ids'])}.json`,
      { as, query: { ...named, count: 2, cursor: random.pick([-1, 4, -3]) } },
    );
    await agree(t, stack, '/1.1/statuses/user_timeline.json', {
      as,
      query: { ...named, ...range },
    });
    const reader = user();
    const mentions = await agree(t, stack, '/1.1/statuses/mentions_timeline.json', {
      as: reader,
      query: range,
    });
    t.strictSame(
      idsOf(mentions.json),
      await pageOf(stack, reader, 'statuses/mentions_timeline/ids', range),
      'as SQL has them',
    );
    const unread = await agree(t, stack, '/1.1/notifications/unread.json', { as: reader });
    t.equal(
      unread.json.unread_count,
      (await read(stack, reader, 'notifications/list')).unread_count,
      'as SQL counts',
    );
    const channel = random.pick(['tag:Alps', 'group:club']);
    await agree(t, stack, `/1.1/channels/timeline${random.pick(['', '/ids'])}.json`, {
      as,
      query: { channel, ...range },
    });
    await agree(t, stack, `/1.1/statuses/${random.pick(['favoriters', 'retweeters'])}/ids.json`, {
      as,
      query: { id: anyPost().id },
    });
    const id = posts
      .slice(-12)
      .map((one) => one.id)
      .join();
    await agree(t, stack, '/1.1/statuses/lookup.json', { as, query: { id, tweet_mode } });
  }
  fits(t, await stack.job('/admin/verify'), { result: { wrongValues: 0 } });
}

t.test('module and service agree through all kinds of write', async (t) => {
  const ids = AWKWARD_IDS.filter((id) => /^[ -~]+$/.test(id));
  await Promise.all([
    wander(t, numbers, ['1', '2', '3', '4'], ['like', 'wow', 'sad']),
    wander(t, texts, [ids[0], ids[1], ids[5], ids[7]], ['like']),
  ]);
});

const stack = numbers;

t.test('a card shows what the answer to a write does, which is read from SQL', async (t) => {
  const id = await post(stack, 11, { status: TEXTS[1], data: '{"a":1}' });
  await like(stack, 12, id, 'sad');
  await repost(stack, 12, id);
  const query = { id, tweet_mode: 'extended' };
  const answer = await stack.post('/1.1/favorites/create.json', { as: 12, query });
  fits(t, answer.json, { favorited: true, retweeted: true, own_reactions: ['sad'] });
  t.equal((await whenWarm(stack, SHOW, { as: 12, query })).text, answer.text);
  const echo = await stack.post('/1.1/statuses/retweet.json', { as: 13, query });
  const asked = { as: 13, query: { ...query, id: echo.json.id_str } };
  t.equal((await whenWarm(stack, SHOW, asked)).text, echo.text);
});

t.test('each change shows in the next read, which is still a hit', async (t) => {
  await follow(stack, 22, 21);
  const id = await post(stack, 21);
  await drained(stack);
  const { headers } = await whenWarm(stack, HOME, { as: 22 });
  const unchanged = await stack.get(HOME, { as: 22, headers: { 'if-none-match': headers.etag } });
  t.strictSame([unchanged.status, fromModule(unchanged)], [304, true]);
  const changes = [
    [() => like(stack, 23, id), { favorite_count: 1, favorited: false }],
    [() => like(stack, 22, id), { favorite_count: 2, favorited: true }],
    [() => act(stack, 21, 'statuses/edit', { id, status: 'new' }), { text: 'new' }],
    [() => act(stack, 21, 'account/update_profile', { name: 'Kim' }), { user: { name: 'Kim' } }],
    [() => follow(stack, 23, 21), { user: { followers_count: 2 } }],
    [() => post(stack, 23, { in_reply_to_status_id: id }), { reply_count: 1 }],
  ];
  const etags = new Set([headers.etag]);
  for (const [change, wanted] of changes) {
    await change();
    const reply = await stack.get(HOME, { as: 22 });
    fits(t, [fromModule(reply), reply.json], [true, [wanted]]);
    etags.add(reply.headers.etag);
  }
  t.equal(etags.size, changes.length + 1);
});

t.test('a lock, a block and a delete close a kept card at once', async (t) => {
  const id = await post(stack, 31);
  const ways = [
    [() => protect(stack, 31), 403, () => protect(stack, 31, false)],
    [
      () => act(stack, 31, 'blocks/create', { user_id: 32 }),
      403,
      () => act(stack, 31, 'blocks/destroy', { user_id: 32 }),
    ],
    [() => stack.job('/admin/users/31/suspend'), 404, () => stack.job('/admin/users/31/restore')],
    [() => act(stack, 31, 'statuses/destroy', { id }), 404, () => {}],
  ];
  for (const [close, status, open] of ways) {
    await whenWarm(stack, SHOW, { as: 32, query: { id } });
    await close();
    t.equal((await stack.get(SHOW, { as: 32, query: { id } })).status, status);
    t.strictSame(
      (await stack.get('/1.1/statuses/lookup.json', { as: 32, query: { id } })).json,
      [],
    );
    await open();
  }
});

t.test('a kept card is not believed once memcached has lost it, or the journal', async (t) => {
  const id = await post(stack, 41);
  const keyOf = async (end) =>
    (await memcachedKeys(stack.memcached[0])).find((key) => key.endsWith(end));
  const likes = async () => (await stack.get(SHOW, { query: { id } })).json.favorite_count;
  const losses = [[`:Cp:${id}`], [':Cj:0'], [`:Cp:${id}`, ':Cj:0']];
  for (const [count, ends] of losses.entries()) {
    await until(() => keyOf(':Cj:0'), 'a journal');
    await whenWarm(stack, SHOW, { query: { id } });
    await whenWarm(stack, SHOW, { query: { id } });
    for (const end of ends) await stack.cache(`delete ${await until(() => keyOf(end))}`);
    await like(stack, 42 + count, id);
    t.equal(await likes(), count + 1, `without ${ends}`);
  }

  // The worker reads nothing meanwhile, and the entry is cut off before it looks again.
  await whenWarm(stack, SHOW, { query: { id } });
  await like(stack, 49, id);
  const changes = range(5000, 1000).map((source_id) => ({
    action: 'create',
    source_id,
    target_id: 4999,
  }));
  succeeded(await stack.post('/1.1/friendships/batch.json', { as: 'service', json: { changes } }));
  const journal = await until(() => keyOf(':Cj:0'));
  await until(
    async () => Number(/s(\d+)/.exec(await stack.cache(`mg ${journal} s`))[1]) < 8000,
    'a trim',
  );
  t.equal(await likes(), losses.length + 1);
});

t.test('a warm page costs memcached no get for each card', async (t) => {
  for (const author of range(51, 8)) {
    await follow(stack, 50, author);
    await like(stack, 50, await post(stack, author));
  }
  await drained(stack);
  const gets = async () => Number(/cmd_get (\d+)/.exec(await stack.cache('stats'))[1]);
  const fewest = await until(async () => {
    await whenWarm(stack, HOME, { as: 50 });
    const before = await gets();
    const reply = await stack.get(HOME, { as: 50 });
    return reply.json.length === 8 && (await gets()) - before === 2 && reply;
  }, 'a page that takes the inbox and the journal');
  t.equal(fewest.headers['x-skein-cache'], 'local');
});

t.test("a viewer's flags are right below what the viewer's card holds", async (t) => {
  const batch = range(7000, 510).map((external_id) => ({ user_id: 61, external_id }));
  const { results } = succeeded(
    await stack.post('/1.1/statuses/batch.json', { as: 'service', json: { posts: batch } }),
  ).json;
  const ids = results.map(({ id_str }) => id_str);
  const body = `user_id,external_id\n${range(7000, 510)
    .filter((id) => id !== 7001)
    .map((id) => `62,${id}\n`)
    .join('')}`;
  fits(t, await stack.job('/admin/import', { body, query: { kind: 'post-reactions' } }), {
    error: null,
  });
  await like(stack, 63, ids[1]);
  const flag = async (id) => (await stack.get(SHOW, { as: 62, query: { id } })).json.favorited;
  for (let pass = 0; pass < 2; pass++)
    t.strictSame([await flag(ids[0]), await flag(ids[1])], [true, false]);
  t.equal(
    (await whenWarm(stack, SHOW, { as: 62, query: { id: ids.at(-1) } })).json.favorited,
    true,
  );
});

t.test("an imported repost shows in its author's flags, and goes with an erasure", async (t) => {
  const id = await post(stack, 71, { external_id: 8100 });
  await repost(stack, 73, id);
  const asked = { as: 72, query: { id } };
  await whenWarm(stack, SHOW, asked);
  const body = JSON.stringify({
    user_id: 72,
    external_id: 8200,
    repost_of: 8100,
    created_at: new Date().toISOString(),
  });
  fits(t, await stack.job('/admin/import', { body, query: { kind: 'posts' } }), { error: null });
  fits(t, (await whenWarm(stack, SHOW, asked)).json, { retweet_count: 2, retweeted: true });
  await change(stack, 'erase', 71);
  await drained(stack);
  fits(t, await stack.job('/admin/verify'), { result: { wrongValues: 0 } });
});

t.test("a repost's card that is left behind on one replica is mended", async (t) => {
  const stack = await startStack(t, {
    set: { reads: 'public', 'cache.replicas': 2 },
    cacheNodes: 2,
  });
  const original = await post(stack, 1, { status: 'old' });
  const { id_str: id } = await act(stack, 2, 'statuses/retweet', { id: original });
  for (const node of stack.memcached) {
    await whenWarm(stack, SHOW, { query: { id } });
    await act(stack, 1, 'statuses/edit', { id: original, status: `for ${node}` });
    t.equal(await evictKeys(node, (key) => key.endsWith(`:Cp:${id}`)), 1);
    let run = 0;
    await until(async () => {
      const reply = await stack.get(SHOW, { query: { id } });
      run = fromModule(reply) && reply.json.text.endsWith(`for ${node}`) ? run + 1 : 0;
      return run === 40;
    }, 'hits from both replicas');
  }
});
