// The module's timelines, blocks and mutes, against the real control service's.
import t from 'tap';
import { whenWarm } from '../harness/graph.js';
import { startStack, until } from '../harness/stack.js';
import { range } from './model.js';

const WINDOW = 30;
const stack = await startStack(t, {
  set: { reads: 'token', 'timeline.window': WINDOW, 'timeline.pullAbove': 2 },
});
const HOME = '/1.1/statuses/home_timeline/ids.json';
const USER = '/1.1/statuses/user_timeline/ids.json';
const [READER, PUSHED, PULLED, MUTED, BLOCKED, STRANGER] = range(6);

async function write(path, options) {
  const { status, text, json } = await stack.post(`/1.1/${path}.json`, options);
  if (status !== 200) throw new Error(`${path} answered ${status}: ${text}`);
  return json;
}
const post = async (as, form) =>
  (await write('statuses/update', { as, form: { status: 'a post', ...form } })).id_str;
const follow = (as, user_id) => write('friendships/create', { as, form: { user_id } });
const delivered = () =>
  until(async () => (await stack.admin.get('/admin/queue')).json.pending === 0, 'an empty queue');

const byModule = ({ headers }) => ['hit', 'local', 'stale'].includes(headers['x-skein-cache']);
const gist = ({ status, text, headers }) => ({
  status,
  text,
  etag: headers.etag,
  type: headers['content-type'],
  cacheControl: headers['cache-control'],
});

/** The module's page, once its watermark has passed all that the page shows. */
const settled = (path, options) =>
  until(async () => {
    const reply = await stack.get(path, options);
    const { ids, poll_since_id } = reply.json;
    return byModule(reply) && BigInt(poll_since_id) >= BigInt(ids[0] ?? 0) && reply;
  }, `the module to answer ${path}`);

/** Returns 'module' if the module answered, else the service's status. */
async function agreed(t, path, options) {
  const [through, direct] = [await stack.get(path, options), await stack.direct.get(path, options)];
  t.strictSame(gist(through), gist(direct), `${path} ${JSON.stringify(options)}`);
  return byModule(through) ? 'module' : direct.status;
}

const words = (text) => text.trim().split(/\s+/);
const own = { as: READER };

for (const author of [PUSHED, PULLED, MUTED]) await follow(READER, author);
for (const fan of range(3, 100)) await follow(fan, PULLED);
await write('mutes/users/create', { as: READER, form: { user_id: MUTED } });
await write('blocks/create', { as: READER, form: { user_id: BLOCKED } });
await settled(HOME, own);

const posts = [];
for (const author of [READER, PUSHED, PULLED, PUSHED, PULLED]) posts.push(await post(author));
const reply = await post(PUSHED, { in_reply_to_status_id: posts[0], external_id: 77 });
const repost = (await write(`statuses/retweet/${await post(STRANGER)}`, { as: PULLED })).id_str;
await write(`statuses/retweet/${await post(MUTED)}`, { as: PULLED });
await write(`statuses/destroy/${await post(PUSHED)}`, { as: PUSHED });
const home = [...posts, reply, repost].toReversed();
await delivered();

t.test('a home merges pushed, pulled and own posts, and filters them', async (t) => {
  const ids = async (query) => (await settled(HOME, { ...own, query })).json.ids;
  const without = (id) => home.filter((each) => each !== id);
  t.strictSame(await ids({}), home);
  t.strictSame(await ids({ exclude_replies: true }), without(reply));
  t.strictSame(await ids({ include_rts: false }), without(repost));
  t.strictSame(await ids({ since_id: home[4], max_id: home[1] }), home.slice(1, 4));
});

t.test('queries that the module answers', async (t) => {
  const queries = words(`
    x count=1 count=7 count=201 count=9223372036854775807 since_id=0 since_id=${home[2]}
    since_id=9223372036854775807 max_id=0 max_id=${home[2]}&count=2 max_id=1&since_id=2
    exclude_replies=t exclude_replies=0 include_rts=False include_rts=1&exclude_replies=1
    cursor=x stringify_ids=yes order=up owner_id=x cursor=1&cursor=2
    replies=all replies=followed collapse=true collapse=0 collapse=1&replies=followed&count=2
  `);
  const routes = [
    [`${HOME}?`, own],
    [`${USER}?`, { as: PUSHED }],
    [`${USER}?user_id=${PULLED}&`, { as: 'service' }],
  ];
  for (const [route, options] of routes) {
    await settled(route, options);
    for (const query of queries) t.equal(await agreed(t, route + query, options), 'module');
  }
});

t.test('min_id gives the entries just above it', async (t) => {
  const query = { min_id: home[5], count: 2 };
  t.strictSame((await settled(HOME, { ...own, query })).json.ids, home.slice(3, 5));
  const further = words(`
    count=1 count=3 count=200 count=2&since_id=${home[3]} count=2&max_id=${home[2]}
    count=2&exclude_replies=1&include_rts=0
  `);
  for (const route of [`${HOME}?`, `${USER}?user_id=${PULLED}&`]) {
    await settled(route, own);
    for (const min of [0, home[5], home[1], home[0], 2n ** 63n - 1n]) {
      for (const rest of further) {
        t.equal(await agreed(t, `${route}min_id=${min}&${rest}`, own), 'module');
      }
    }
  }
});

t.test('queries that it leaves to the service', async (t) => {
  const queries = words(`
    count=0 count=x since_id= since_id=-1 max_id=9223372036854775808 max_id=5&max_id=5 since_id=%31
    exclude_replies=yes include_rts= page=1 offset=0 screen_name=nobody
    min_id= min_id=-1 min_id=9223372036854775808 min_id=5&min_id=5
    replies= replies=none replies=Followed replies=all&replies=all collapse=yes collapse=1&collapse=1
  `);
  for (const route of [HOME, USER]) {
    const paths = [route.replace('json', 'xml'), ...queries.map((query) => `${route}?${query}`)];
    for (const path of paths) t.not(await agreed(t, path, own), 'module');
  }
});

t.test('blocks and mutes', async (t) => {
  for (const [route, user] of Object.entries({ blocks: BLOCKED, 'mutes/users': MUTED })) {
    const path = `/1.1/${route}/ids.json`;
    t.strictSame((await stack.get(path, own)).json.ids, [user]);
    await until(async () => byModule(await stack.get(path, own)), `${path} to be warm`);
    for (const form of [path, `${path}?stringify_ids=1&count=1`, path.replace('json', 'xml')]) {
      t.equal(await agreed(t, form, own), 'module');
    }
  }
});

t.test("no token reads another's home, blocks or mutes", async (t) => {
  const headers = { 'x-skein-user': String(READER) };
  for (const path of [HOME, '/1.1/blocks/ids.json', '/1.1/mutes/users/ids.json']) {
    const { text } = await stack.get(path, own);
    t.equal(await agreed(t, path, { as: 'service', headers }), 'module');
    t.equal(await agreed(t, path, {}), 401);
    const query = { user_id: READER };
    for (const options of [{}, { query }, { headers }]) {
      t.not((await stack.get(path, { as: STRANGER, ...options })).text, text);
    }
    t.not(await agreed(t, path, { as: STRANGER, query }), 'module');
  }
  t.equal(await agreed(t, `${USER}?user_id=${PULLED}`, own), 'module');
  t.equal(await agreed(t, `${USER}?user_id=${PULLED}`, {}), 401);
});

t.test('polls with nothing new are answered by the module alone', async (t) => {
  const query = { since_id: (await settled(HOME, own)).json.poll_since_id };
  const quiet = await stack.get(HOME, { ...own, query });
  t.ok(byModule(quiet));
  t.strictSame(quiet.json, { ids: [], next_max_id: null, poll_since_id: query.since_id });
  const poll = { ...own, query, headers: { 'if-none-match': quiet.headers.etag } };
  t.equal(await agreed(t, HOME, poll), 'module');
  t.equal((await stack.get(HOME, poll)).status, 304);

  const news = [await post(PUSHED), await post(PULLED)];
  await delivered();
  t.strictSame((await settled(HOME, poll)).json.ids, news.toReversed());
  home.unshift(...news.toReversed());
});

t.test("pages past the window are the service's, with no seam", async (t) => {
  for (let i = 0; i < 3 * WINDOW; i++) home.unshift(await post(i % 5 ? PULLED : PUSHED));
  await delivered();
  await settled(HOME, own);
  const ids = [];
  const answerers = new Set();
  for (let max_id; max_id !== null;) {
    const page = await stack.get(HOME, { ...own, query: { max_id, count: 7 } });
    answerers.add(byModule(page) ? 'module' : 'service');
    ids.push(...page.json.ids);
    max_id = page.json.next_max_id;
  }
  t.strictSame(ids, home);
  t.strictSame([...answerers], ['module', 'service']);
});

t.test('so are those that min_id starts below the window', async (t) => {
  const ids = [];
  const answerers = new Set();
  for (let page; page?.json.ids.length !== 0; ids.unshift(...page.json.ids)) {
    page = await stack.get(HOME, { ...own, query: { min_id: ids[0] ?? 0, count: 7 } });
    answerers.add(byModule(page) ? 'module' : 'service');
  }
  t.strictSame(ids, home);
  t.strictSame([...answerers], ['service', 'module']);
});

t.test('warm pages close, and open again, with the write', async (t) => {
  const [OWNER, FAN, FOE, SHARER] = range(4, 200);
  await follow(FAN, OWNER);
  const shared = await write(`statuses/retweet/${await post(OWNER)}`, { as: SHARER });
  const paths = [USER, '/1.1/followers/ids.json', '/1.1/friends/ids.json'].map(
    (route) => `${route}?user_id=${OWNER}`,
  );
  const tags = new Map();
  for (const path of paths) tags.set(path, (await whenWarm(stack, path, { as: FOE })).headers.etag);

  async function answerers(wanted) {
    for (const [as, answerer] of Object.entries(wanted)) {
      for (const path of paths) {
        if (answerer === 'module') await whenWarm(stack, path, { as });
        const headers = { 'if-none-match': tags.get(path) };
        t.equal(await agreed(t, path, { as }), answerer);
        t.equal(await agreed(t, path, { as, headers }), answerer);
      }
    }
  }
  const sharedWith = async (as) =>
    (await whenWarm(stack, USER, { as, query: { user_id: SHARER } })).json.ids;

  t.strictSame(await sharedWith(FOE), [shared.id_str]);
  await write('blocks/create', { as: OWNER, form: { user_id: FOE } });
  t.strictSame([await sharedWith(FOE), await sharedWith(FAN)], [[], [shared.id_str]]);
  await answerers({ [FOE]: 403, [FAN]: 'module', [OWNER]: 'module' });
  await write('blocks/destroy', { as: OWNER, form: { user_id: FOE } });
  await answerers({ [FOE]: 'module' });
  await write('account/update_profile', { as: OWNER, form: { protected: true } });
  t.strictSame(await sharedWith(FOE), []);
  await answerers({ [FOE]: 403, [FAN]: 'module', [OWNER]: 'module', service: 'module' });
  await write('account/update_profile', { as: OWNER, form: { protected: false } });
  await answerers({ [FOE]: 'module' });
});
