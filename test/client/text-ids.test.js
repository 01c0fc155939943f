// The client and the admin API under ids=text.
import { Validator } from '@seriousme/openapi-schema-validator';
import Ajv from 'ajv/dist/2020.js';
import t from 'tap';
import { SkeinClient } from '../../dist/client/index.js';
import { HotLists } from '../../dist/maintenance/warming/hot-lists.js';
import { numberOfText } from '../../dist/store/ids/text.js';
import { feedOf, startHub, subscribed, subscriptionsTo } from '../delivery/hub/subscribers.js';
import { containing, contains, failsWith, fits, lacks } from '../harness/assert.js';
import { AWKWARD_IDS } from '../harness/text-ids.js';
import { range, succeeded } from '../harness/graph.js';
import { memcachedKeys } from '../harness/memcached.js';
import { drained } from '../harness/posts.js';
import { until } from '../harness/stack.js';

const STAR = 'st:ar/é %';
const SPACED = ' 007 ';
const FANS = [...AWKWARD_IDS, SPACED];
/** A long number, other than the one that is among the awkward ids. */
const HASH = /(?<!\d)(?!18446744073709551616\b)\d{15,}/;

const stack = await startHub(t, { ids: 'text' });
const service = new SkeinClient({ url: stack.url, token: stack.token('service') });
const as = (user) => service.with({ token: stack.token(user) });
const admin = async (path, query) => succeeded(await stack.admin.get(path, { query })).json;
const account = (id) => `/admin/users/${encodeURIComponent(id)}`;
const idsOf = (objects) => objects.map(({ id }) => id);

async function all(listing) {
  const items = [];
  for await (const item of listing) items.push(item);
  return items;
}

for (const actingFor of AWKWARD_IDS) await service.with({ actingFor }).follow(STAR);
await as(SPACED).follow(STAR);
await as(STAR).updateProfile({ screen_name: 'star' });
await service.changeFollows(
  FANS.map((target_id) => ({ action: 'create', source_id: STAR, target_id })),
);
const posts = await service.postMany(
  FANS.map((id) => ({ user_id: id, external_id: id, status: 'hi' })),
);
await drained(stack);

t.test('the client keeps every id as it is', async (t) => {
  const newestFirst = FANS.toReversed();
  t.strictSame(await all(service.followers(STAR, { count: 4 })), newestFirst);
  t.strictSame(await all(service.mutuals(STAR)).then((ids) => ids.sort()), FANS.toSorted());
  t.strictSame(idsOf(await service.users(FANS)), FANS);
  t.strictSame(idsOf(await as(STAR).connections(FANS)), FANS);
  for (const [at, id] of FANS.entries()) {
    const found = await Promise.all([
      service.user(id),
      service.status({ external_id: id }),
      service.relationship(STAR, id),
      service.call('GET friends/ids/:user', { user: id, stringify_ids: true }),
      service.userTimelineIds(id).page(),
    ]);
    fits(
      t,
      found,
      [
        { id, friends_count: 1 },
        { id: posts[at].id, external_id: id, user: { id } },
        { source: { id, following: true }, target: { id: STAR } },
        { ids: [STAR] },
        { external_ids: [id] },
      ],
      id,
    );
  }

  await service.addToList('saved', STAR, FANS);
  t.strictSame(await all(service.list('saved', STAR)), newestFirst);
  const { curatedLists } = as(STAR);
  const list = await curatedLists.create({ name: 'Fans' });
  await curatedLists.addMembers(list.id, FANS);
  t.strictSame(idsOf(await all(curatedLists.members(list.id))).sort(), FANS.toSorted());
  await as(SPACED).react({ external_id: '007' });
  t.strictSame(await all(service.reactors({ external_id: '007' })), [SPACED]);

  const polled = [];
  for await (const entry of service
    .with({ actingFor: STAR })
    .pollHomeIds({ since_id: '0', count: 5, intervalMs: 20 })) {
    if (polled.push(entry.external_id) === FANS.length) break;
  }
  t.strictSame(polled, FANS);
});

t.test('a lookup may name more than one URL holds', async (t) => {
  const long = range(100, 99).map((n) => `${n}${'é'.repeat(62)}`);
  const twice = [...long, long[0]];
  await service.addToList('saved', long[98], [SPACED]);
  t.strictSame(idsOf(await as(STAR).connections(twice)), long);
  const lists = await service.lookupLists('saved', twice, SPACED);
  t.strictSame(
    lists.map(({ owner_id, contains }) => [owner_id, contains]),
    long.map((id) => [id, id === long[98]]),
  );
});

t.test('the client sends nothing that would name another user', async (t) => {
  const client = service.with({ fetch: () => t.fail('a request was sent') });
  for (const actingFor of [' 007', '007 ', '007\t', '007\n', '', '\ud800', null, ['007']]) {
    const failure = { name: 'TypeError', message: /^actingFor / };
    await failsWith(t, client.with({ actingFor }).follow('7'), failure, JSON.stringify(actingFor));
  }
  await failsWith(t, client.connections(['007,7']), { name: 'TypeError', message: /comma/ });
  await failsWith(t, client.list('saved', null).page(), { message: /owner_id .* not null/ });
});

t.test('account routes and their jobs', async (t) => {
  for (const user of FANS) fits(t, await admin(account(user)), { user, state: 'active' });
  const user = `gone/"é" 100%`;
  fits(t, await stack.job(`${account(user)}/suspend`), {
    progress: { user },
    result: { user, state: 'suspended' },
  });
  await failsWith(t, as('7').follow(user), { code: 64, message: containing(user) });
  fits(t, await stack.job(`${account(user)}/restore`), { result: { user, state: 'active' } });
  fits(t, await stack.job(`${account(user)}/erase`), { result: { user, state: 'erased' } });
  fits(t, await stack.admin.post(`${account(user)}/restore`), {
    status: 409,
    json: { errors: [{ message: `User ${user} is erased, which cannot be undone.` }] },
  });
  for (const bad of ['a%2Cb', '%0A', '%FF', 'x'.repeat(129)]) {
    t.equal((await stack.admin.get(`/admin/users/${bad}`)).status, 400, bad);
  }
});

t.test('a job that fails names its user', async (t) => {
  const user = 'twice|over';
  await service.addToList('saved', user, [user]);
  // As a later call does, once the first turn has been saved.
  await stack.sql(
    'CREATE TRIGGER overtake BEFORE UPDATE ON withheld_accounts FOR EACH ROW ' +
      "SET NEW.state = IF(NEW.state = 'suspending' AND NEW.progress IS NOT NULL, 'erased', NEW.state)",
  );
  t.teardown(() => stack.sql('DROP TRIGGER overtake'));
  fits(t, await stack.job(`${account(user)}/suspend`), {
    state: 'failed',
    error: `A later call took over: user ${user} is now erased.`,
  });
});

t.test('warming takes each owner as of its kind', async (t) => {
  const [{ id: post }] = posts;
  const [{ id: list }] = await all(as(STAR).curatedLists.ownedBy());
  await as('7').react(post);
  await drained(stack);
  await stack.admin.post('/admin/cache/flush');
  const keys = {
    [`followers:${STAR}`]: `F:${numberOfText(STAR)}`,
    [`list:saved:${STAR}`]: `saved:${numberOfText(STAR)}`,
    'user_timeline:007': `P:${numberOfText('007')}`,
    [`home_timeline:${SPACED}`]: `I:${numberOfText(SPACED)}`,
    [`post-reactors:${post}`]: `Llike:${post}`,
    [`list-members:${list}`]: `E:${list}`,
  };
  const { stdout } = await stack.cli(['warm', '--json', ...Object.keys(keys)]);
  fits(t, JSON.parse(stdout), { lists: 6, skipped: 0 });
  const cached = (await memcachedKeys(stack.memcached[0])).join(' ');
  for (const key of Object.values(keys)) contains(t, cached, key);

  for (const [kind, owner_id, message] of [
    ['post-reposters', 'ada', /^lists\[0\]\.owner_id must be an id from 0 .*"ada"/],
    ['followers', 'a,b', /^lists\[0\]\.owner_id must be an id of 1 to 128 bytes/],
  ]) {
    const reply = await stack.admin.post('/admin/cache/warm', {
      json: { lists: [{ kind, owner_id }] },
    });
    fits(t, reply, { status: 400, json: { errors: [{ message }] } });
  }
});

t.test('the hottest lists go by their ids, and an id never seen is stored nowhere', async (t) => {
  const [{ id: post }] = posts;
  const direct = service.with({ url: stack.apiUrl });
  const unseen = 'never|seen';
  for (let pass = 0; pass < 30; pass++) {
    await Promise.all(
      [direct.followers(STAR), direct.followers(unseen), direct.reactors(post)].map((one) =>
        one.page(),
      ),
    );
  }
  const { hottest } = await admin('/admin/cache');
  t.strictSame(hottest.slice(0, 2).sort(), [`followers:${STAR}`, `post-reactors:${post}`]);
  lacks(t, hottest.filter((name) => !name.startsWith('post-')).join(), HASH);

  await admin(account(unseen));
  await admin('/admin/explore/home', { user: unseen });
  await stack.job('/admin/cache/warm', {
    json: { lists: [{ kind: 'friends', owner_id: unseen }] },
  });
  t.strictSame(await stack.sql('SELECT 1 FROM text_ids WHERE text = ?', [unseen]), []);

  const saved = [];
  const sql = {
    rows: (query) => stack.sql({ sql: query, rowsAsArray: true }),
    run: (_query, [scores]) => saved.push(JSON.parse(scores).map(([name]) => name)),
  };
  const hot = new HotLists(sql, 'hot_lists', 'text');
  for (const name of [
    `F:${numberOfText(unseen)}`,
    `F:${numberOfText(STAR)}`,
    `I:${numberOfText(unseen)}`,
    `T:${post}`,
  ]) {
    hot.noteName(name);
    await hot.save();
  }
  const star = `F:${numberOfText(STAR)}`;
  t.strictSame(saved, [[star], [star, `T:${post}`]]);
});

t.test('the explorer', async (t) => {
  const explore = (list, query) => admin(`/admin/explore/${list}`, { count: 50, ...query });
  const { user, entries } = await explore('followers', { screen_name: 'star' });
  t.strictSame([user, idsOf(entries)], [STAR, FANS.toReversed()]);
  for (const user of FANS) {
    const wanted = { user, error: null, entries: [{ id: STAR, screenName: 'star' }] };
    fits(t, await explore('followers', { user }), wanted, user);
  }
  fits(t, await explore('followers', { user: 'star' }), { user: 'star', entries: [] });
  const home = await explore('home', { user: STAR });
  t.strictSame(
    home.entries.map(({ author }) => author),
    FANS.toReversed(),
  );
  for (const [query, status] of [
    [{}, 400],
    [{ user: 'a,b' }, 400],
    [{ screen_name: 'nobody' }, 404],
  ]) {
    t.equal((await stack.admin.get('/admin/explore/home', { query })).status, status);
  }
});

t.test("the hub's reports have the topic as it was given", async (t) => {
  const topic = feedOf(stack, encodeURIComponent(STAR));
  const subscriber = await subscribed(t, stack, topic);
  await as(STAR).post('news');
  await subscriber.received(1);
  const delivered = async () => (await subscriptionsTo(stack, topic)).find((one) => one.delivered);
  fits(t, await until(delivered), { topic });
  fits(t, await admin('/admin/hub/requests'), { requests: [{ topic, state: 'done' }] });
});

t.test('doctor tells of a database that has become the other sort', async (t) => {
  const check = async () =>
    (await admin('/admin/doctor')).checks.find(({ name }) => name === 'ids');
  fits(t, await check(), { status: 'ok', detail: 'text' });
  await stack.sql("UPDATE log_head SET id_sort = 'number'");
  t.teardown(() => stack.sql("UPDATE log_head SET id_sort = 'text'"));
  fits(t, await check(), {
    status: 'failed',
    detail: /first used with ids=number/,
    remedy: /Set ids/,
  });
});

t.test('OpenAPI describes text ids', async (t) => {
  const document = await admin('/admin/openapi.json');
  t.strictSame(await new Validator().validate(structuredClone(document)), { valid: true });
  lacks(t, JSON.stringify(document), 'x-app-id');
  const ajv = new Ajv({ strict: false, validateFormats: false });
  const { components, paths } = document;
  const holds = (schema, value, what) =>
    t.ok(ajv.validate({ ...schema, components }, value), what, { errors: ajv.errors });

  const [user_id, { id }] = [STAR, posts[0]];
  for (const [route, params] of Object.entries({
    '/admin/users/{id}': { id: STAR },
    '/admin/explore/{list}': { list: 'followers', user: STAR },
    '/1.1/followers/ids/{user}.json': { user: STAR },
    '/1.1/users/lookup.json': { user_id: FANS },
    '/1.1/friendships/show.json': { source_id: STAR, target_id: SPACED },
    '/1.1/friendships/lookup.json': { user_id: FANS },
    '/1.1/statuses/show.json': { id },
    '/1.1/statuses/lookup.json': { external_id: FANS },
    '/1.1/statuses/home_timeline/ids.json': {},
    '/1.1/notifications/list.json': {},
    '/1.1/lists/ownerships.json': { user_id },
    '/1.1/idlists/{kind}/lookup.json': { kind: 'saved', owner_id: FANS, id: STAR },
  })) {
    const { parameters, responses, tags } = paths[route].get;
    const query = {};
    for (const { name, schema, in: place } of parameters.filter(({ name }) => name in params)) {
      holds(schema, params[name], `${route} takes ${name}`);
      if (place === 'query') query[name] = params[name];
    }
    const path = route.replace(/\{(\w+)\}/, (_, name) => encodeURIComponent(params[name]));
    const as = route.includes('idlists') ? 'service' : STAR;
    const answer = tags.includes('admin')
      ? await admin(path, query)
      : succeeded(await stack.get(path, { as, query })).json;
    holds(responses[200].content['application/json'].schema, answer, `${route} answers so`);
  }
  const warming = paths['/admin/cache/warm'].post.requestBody.content['application/json'].schema;
  holds(warming, { lists: [{ kind: 'friends', owner_id: STAR }] }, 'warming takes an owner');
});

t.test("verify's findings", async (t) => {
  await drained(stack);
  const [star, fan] = [STAR, SPACED].map(numberOfText);
  await as(STAR).block('7');
  await service.followers(SPACED).page();
  await stack.sql(`UPDATE lists SET total = 99 WHERE owner = ${star} AND kind = 'F'`);
  await stack.sql(`UPDATE entries SET id = ${fan} WHERE owner = ${star} AND kind = 'B'`);
  await stack.sql(
    `UPDATE entries SET id = ${numberOfText('7')} WHERE owner = ${fan} AND kind = 'F'`,
  );
  const { examples } = (await stack.job('/admin/verify')).result;
  for (const words of [
    `list F:${STAR} counts 99`,
    `value F:${SPACED}: on`,
    `user ${STAR} follows user ${SPACED} across`,
  ]) {
    contains(t, examples.join('\n'), words);
  }
  lacks(t, examples.join('\n'), HASH);
});
