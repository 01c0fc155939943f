// Walks the route table as every kind of viewer, and looks in all that comes back for the secrets
// of a protected account, a closed channel and a private list. A new route or parameter fails here
// until privacy-routes.js says how to call it.
import { get } from 'node:http';
import t from 'tap';
import { publicRoutes } from '../../../dist/api/public/table.js';
import { endpointsOf } from '../../../dist/api/routing/route.js';
import { feedOf, quiet, startHub, subscribed } from '../../delivery/hub/subscribers.js';
import { STREAM } from '../../delivery/stream/listener.js';
import { fromModule } from '../../harness/graph.js';
import { drained } from '../../harness/posts.js';
import { read } from '../../harness/social.js';
import { until } from '../../harness/until.js';
import { ROUTES, VARIED } from './privacy-routes.js';
import {
  CLUB_READERS,
  HOST,
  INSIDERS,
  MEMBERS,
  MENTION_ALL,
  MENTION_OUTSIDERS,
  NAMES,
  OWNER,
  TAG,
  VIEWERS,
  whole,
  World,
} from './privacy-world.js';

const WAYS = { nginx: 'http', directly: 'direct' };
const WARM_ROUNDS = 3;

/** The module leaves external ids to the service, and a caller who names itself. */
const isForModule = ({ callers }, { external_id, user_id, screen_name }) =>
  !external_id && !(callers && (user_id ?? screen_name));

const isHandedOver = (reply) => reply?.status === 200 && !fromModule(reply);

/** One name for a route's formats, and for its paths with and without a version. */
const nameOf = (method, path) =>
  `${method} ${path.replace(/\.\w+$/, '').replace(/^\/1\.1\/|^\/(?=followers|friends)/, '')}`;

const order = Object.keys(ROUTES);
const endpoints = endpointsOf(publicRoutes)
  .map((one) => ({ ...one, name: nameOf(one.method, one.path) }))
  .map((one) => ({ ...one, entry: ROUTES[one.name] }))
  .sort((a, b) => order.indexOf(a.name) - order.indexOf(b.name));
const walked = endpoints.filter(({ entry }) => entry?.calls);
const isRead = ({ route }) => route.methods.includes('GET');

const parametersOf = ({ params, headers }) => Object.keys({ ...params, ...headers });

/** A route's own calls, and if `varied`, its first two again with the parameters that they lack. */
function callsOf({ route, entry, path }, world, varied) {
  const own = entry.calls(world);
  const unnamed = entry.callers && route.module ? own.slice(-1) : [];
  // Other formats and paths share the handler.
  if (path !== route.paths[0]) return [...own.slice(0, entry.formats ?? 1), ...unnamed];
  const lacked = ([name]) => parametersOf(route).includes(name) && !(name in own[0]);
  const sets = VARIED.map((set) => Object.entries(set).filter(lacked));
  const variants = (call) =>
    sets.flatMap((set) => (set.length > 0 ? { ...call, ...Object.fromEntries(set) } : []));
  return varied ? [...own, ...[...own.slice(0, 2), ...unnamed].flatMap(variants)] : own;
}

function send(client, { method, path, route }, call, viewer) {
  const [values, headers] = [{}, { ...viewer.options.headers }];
  for (const [name, given] of Object.entries(call)) {
    const value = typeof given === 'function' ? given(viewer) : given;
    if (path.includes(`:${name}`)) path = path.replace(`:${name}`, value);
    else (route.headers?.[name] ? headers : values)[name] = value;
  }
  const place = method === 'GET' ? 'query' : 'form';
  return client.request(method, path, { ...viewer.options, headers, [place]: values });
}

/** The names of the secrets in a reply. */
function secretsIn({ text, headers, json }, { tells = {}, undoes }, call, world) {
  const named = Object.values(world.posts).find(({ id, external }) =>
    call.id ? id === call.id : external && external === call.external_id,
  );
  if (undoes && Object.keys(json).join() === 'id,id_str' && json.id_str === named.id) return [];
  const told = Object.keys(tells).filter((name) => text.search(tells[name]) >= 0);
  // A refusal may repeat what was asked.
  const asked = json?.errors ? world.marksIn(Object.values(call).join()) : [];
  const marks = world.marksIn(JSON.stringify(headers) + text);
  return [...marks.filter((mark) => !asked.includes(mark)), ...told];
}

/** Those who must be shown a route's secrets, and those who may be. */
function audienceOf({ to, under = ['owner', 'service'], tells = {} }, reads, world) {
  const admitted = (viewer) => reads !== 'owner' || under.includes(viewer);
  const readersOf = (mark) => (mark in tells ? (to ?? INSIDERS) : world.marks.get(mark).readers);
  return {
    must: (to ?? Object.keys(VIEWERS)).filter(admitted),
    may: (viewer, mark) => readersOf(mark).includes(viewer) && admitted(viewer),
  };
}

/**
 * Once a call is warm, asks again through nginx as every viewer: those who are refused must be so
 * with the secrets in the module's hands. Gives the replies by asker.
 */
async function askWhenWarm({ stack }, endpoint, call, askers) {
  const ask = ({ viewer, way }) =>
    way === 'nginx' ? send(stack.http, endpoint, call, VIEWERS[viewer]) : undefined;
  for (let left = WARM_ROUNDS; ; left--) {
    const replies = await Promise.all(askers.map(ask));
    if (left === 1 || !replies.some(isHandedOver)) return replies;
  }
}

/** Makes an endpoint's calls, each by all viewers at once, and gives what is wrong. */
async function visit(world, endpoint, { cold, varied, only }) {
  const { stack } = world;
  const { entry, method, path } = endpoint;
  const { must, may } = audienceOf(entry, stack.settings.reads, world);
  const ways = only && !endpoint.route.module ? [only] : Object.keys(WAYS);
  const askers = Object.keys(VIEWERS)
    .filter((viewer) => viewer !== entry.notBy)
    .flatMap((viewer) => ways.map((way) => ({ viewer, way, seen: new Set() })));
  const isWarm = !cold && method === 'GET' && endpoint.route.module !== undefined;
  const faults = [];
  for (const call of callsOf(endpoint, world, varied)) {
    if (cold) await stack.cache('flush_all');
    const replies = await Promise.all(
      askers.map(({ viewer, way }) => send(stack[WAYS[way]], endpoint, call, VIEWERS[viewer])),
    );
    const asked = Object.entries(call).map((pair) => pair.join('='));
    const isDue = isWarm && isForModule(entry, call);
    const isCold = replies.some((reply, at) => askers[at].way === 'nginx' && isHandedOver(reply));
    const again = isDue && isCold ? await askWhenWarm(world, endpoint, call, askers) : [];
    const answers = askers.flatMap((asker, at) =>
      [replies[at], again[at]].flatMap((reply) => (reply ? { ...asker, reply } : [])),
    );
    for (const [at, reply] of again.entries())
      if (isHandedOver(reply)) faults.push(`${asked} is handed over for ${askers[at].viewer}`);
    for (const { viewer, way, seen, reply } of answers) {
      const found = secretsIn(reply, entry, call, world);
      // Where the module has a part, it must be the one to show what is due.
      const counts = !isWarm || way !== 'nginx' || fromModule(reply);
      if (counts) for (const mark of found) seen.add(mark);
      const leaks = found.filter(
        (mark) => !may(viewer, mark) && !entry.excuses?.[viewer]?.includes(mark),
      );
      if (leaks.length > 0) faults.push(`${asked} shows ${leaks} to ${viewer}, ${way}`);
      if (reply.status >= 500) faults.push(`${asked} fails: ${reply.text}`);
      if (fromModule(reply)) world.servedByModule.add(endpoint.route);
    }
    const malformed = replies.filter(({ status }) => status === 400);
    if (malformed.length > askers.length / 2) faults.push(`${asked}: ${malformed[0].text}`);
  }
  const due = [...(entry.shows ?? []), ...Object.keys(entry.tells ?? {})];
  for (const { viewer, way, seen } of askers.filter(({ viewer }) => must.includes(viewer))) {
    const unseen = due.filter((mark) => may(viewer, mark) && !seen.has(mark));
    if (unseen.length > 0) faults.push(`keeps ${unseen} from ${viewer}, ${way}`);
  }
  return faults.map((fault) => `${method} ${path} ${fault}`);
}

async function walk(t, world, chosen, ...passes) {
  const faults = [];
  for (const endpoint of chosen) {
    for (const pass of passes) faults.push(...(await visit(world, endpoint, pass)));
    if (endpoint.entry.moves) await world.seat();
  }
  t.strictSame(faults, []);
}

/** Leaves what outsiders could read while the account was open in memcached and in nginx. */
async function warmWhileOpen(world) {
  for (const endpoint of walked.filter(isRead)) {
    for (const call of callsOf(endpoint, world)) {
      const ask = (viewer) => send(world.stack.http, endpoint, call, VIEWERS[viewer]);
      for (let again = 0; again < (endpoint.route.module ? 2 : 1); again++) {
        await Promise.all(['stranger', 'requester', 'blocked'].map(ask));
      }
    }
  }
}

/** Gives {viewer, status, text}, whose text grows. */
async function openStream(t, stack, way, viewer, { query = '', headers } = {}) {
  const { as, headers: acting } = VIEWERS[viewer].options;
  const token = as && { authorization: `Bearer ${stack.token(as)}` };
  const options = { headers: { ...token, ...acting, ...headers }, agent: false };
  const response = await new Promise((resolve, reject) => {
    get(`${stack[way].url}${STREAM}?${query}`, options, resolve).on('error', reject);
  });
  t.teardown(() => response.destroy());
  const stream = { viewer, status: response.statusCode, text: '' };
  response.on('data', (bytes) => (stream.text += bytes)).on('error', () => {});
  return stream;
}

async function checkStreams(t, world) {
  const { stack } = world;
  const openAll = (how) =>
    Promise.all(
      Object.keys(VIEWERS).flatMap((viewer) =>
        Object.values(WAYS).map((way) => openStream(t, stack, way, viewer, how)),
      ),
    );
  const since = world.posts.topic.id;
  const live = await openAll();
  const resumed = [
    ...(await openAll({ query: `since_id=${since}` })),
    ...(await openAll({ headers: { 'last-event-id': since } })),
  ];
  const named = [
    ...(await openAll({ query: `user_id=${OWNER}` })),
    ...(await openAll({ query: `screen_name=${NAMES[OWNER]}` })),
  ];
  const streams = [...live, ...resumed, ...named];
  const all = (text) => streams.every((one) => one.status !== 200 || one.text.includes(text));
  await until(() => all('event: ready'), 'the streams to be ready');

  await world.secret('live', { mentions: MENTION_ALL });
  const doomed = await world.secret('doomed');
  await world.inClub('liveInside', { mentions: MENTION_OUTSIDERS });
  const doomedInside = await world.inClub('doomedInside');
  await drained(stack);
  await world.act(OWNER, 'statuses/destroy', { id: doomed });
  await world.act(HOST, 'statuses/destroy', { id: doomedInside });
  const end = await world.post('end', HOST, { status: `${MENTION_ALL} @${NAMES[OWNER]}` });
  // Posts come in order, and so do notifications, which need not wait for a replay.
  await until(() => all(`id: ${end}\ndata:`), 'the last post');
  await until(() => all(`"mention:${end}"`), 'the last notification');

  // A resumed stream has the deletes of its reader's own reposts.
  const isOwn = (viewer, { by } = {}) => by !== undefined && by === VIEWERS[viewer].id;
  const may = (viewer, mark) =>
    world.marks.get(mark).readers.includes(viewer) ||
    isOwn(viewer, world.posts[mark.replace('.id', '')]);
  const leaks = streams.flatMap(({ viewer, text }) =>
    world.marksIn(text).flatMap((mark) => (may(viewer, mark) ? [] : `${mark} to ${viewer}`)),
  );
  t.strictSame(leaks, []);
  const lacking = (some, marks, viewers = ['owner', 'follower']) =>
    some
      .filter(({ viewer }) => viewers.includes(viewer))
      .flatMap(({ text }) => marks.filter((mark) => !world.marksIn(text).includes(mark)));
  t.strictSame(lacking(live, [...whole('live'), 'doomed.id']), [], 'insiders get what is new');
  t.strictSame(lacking(resumed, whole('early', 'late')), [], 'and what they had missed');
  const fresh = [...whole('liveInside'), 'doomedInside.id'];
  t.strictSame(lacking(live, fresh, MEMBERS), [], 'so do members');
  t.strictSame(lacking(resumed, whole('inside', 'insideAnswer'), MEMBERS), []);
  for (const { text } of live.filter(({ viewer }) => viewer === 'follower')) {
    t.ok(text.includes(`"mention:${world.posts.live.id}"`), 'a follower hears of the mention');
  }
  const admitted = named.filter(({ status }) => status === 200).map(({ viewer }) => viewer);
  t.strictSame([...new Set(admitted)], ['owner'], "nobody else opens the owner's stream");
}

const subscribeToAll = (t, stack) =>
  Promise.all(
    [OWNER, NAMES[OWNER], HOST].flatMap((user) =>
      ['atom', 'rss'].map((format) => subscribed(t, stack, feedOf(stack, user, format))),
    ),
  );

/** What has been delivered since this was last asked. */
async function delivered({ stack }, subscribers) {
  await drained(stack);
  await quiet(stack);
  return subscribers.flatMap(({ posts }) => posts.splice(0).map(({ text }) => text)).join();
}

async function checkHub(t, world, earlier) {
  const subscribers = [...earlier, ...(await subscribeToAll(t, world.stack))];
  await world.secret('pushed');
  await world.inClub('pushedInside');
  for (const way of Object.values(WAYS)) {
    for (const user of [OWNER, HOST]) {
      const form = { 'hub.mode': 'publish', 'hub.url': feedOf(world.stack, user) };
      await world.stack[way].post('/hub', { form });
    }
  }
  await world.post('announced', HOST);
  const text = await delivered(world, subscribers);
  t.ok(text.includes('announced'), "an open account's post is delivered");
  t.strictSame(world.marksIn(text), []);
}

t.test('the walk knows every route and every parameter', async (t) => {
  const posts = new Proxy({}, { get: () => ({ id: '1', external: '1' }) });
  const unknown = endpoints.flatMap(({ name, route, entry }) => {
    if (!entry) return name;
    const given = entry.calls?.({ posts, lists: posts }).flatMap(Object.keys) ?? [];
    const known = entry.apart ?? [
      ...given,
      ...VARIED.flatMap(Object.keys),
      ...(entry.refuses ?? []),
    ];
    return parametersOf(route).flatMap((one) => (known.includes(one) ? [] : `${name}: ${one}`));
  });
  t.strictSame(unknown, [], 'say in privacy-routes.js how to call these');
  const gone = order.filter((name) => !endpoints.some((one) => one.name === name));
  t.strictSame(gone, [], 'and it knows no others');
});

const [reading, writing] = [walked.filter(isRead), walked.filter((one) => !isRead(one))];

async function startWorld(t, reads) {
  const stack = await startHub(t, { reads, writes: 'token', 'stream.maxPerUser': 100 });
  return Object.assign(new World(stack), { servedByModule: new Set() });
}

function moduleTookPart(t, { servedByModule }) {
  const unserved = reading.filter(({ route }) => route.module && !servedByModule.has(route));
  t.strictSame(
    unserved.map(({ path }) => path),
    [],
    'the module has answered each of its routes',
  );
}

t.test('reads=public', async (t) => {
  const world = await startWorld(t, 'public');
  const subscribers = await subscribeToAll(t, world.stack);
  await world.open();
  const ask = (route, query) => read(world.stack, undefined, route, query);
  const outlets = {
    'its feed': (await world.stack.get(`/feeds/${OWNER}.atom`)).text,
    'the hub': await delivered(world, subscribers),
    'the tag': JSON.stringify(await ask('channels/timeline', { channel: TAG })),
    "the host's list": JSON.stringify(
      await ask('lists/statuses', { list_id: world.lists.hosted.list_id }),
    ),
  };
  for (const [outlet, text] of Object.entries(outlets)) {
    const marks = world.marksIn(text);
    t.ok(marks.includes('early.text'), `while open, it is in ${outlet}`);
    const ofClub = marks.filter((mark) => world.marks.get(mark).readers === CLUB_READERS);
    t.strictSame(ofClub, [], 'but the club is not');
  }
  await warmWhileOpen(world);
  await world.close();
  t.equal((await ask('channels/show', { channel: TAG })).statuses_count, 1, 'the topic alone');
  const hosted = await ask('statuses/user_timeline', { user_id: HOST });
  t.equal(hosted[0].user.statuses_count, hosted.length, "a member's count leaves the club out");

  await t.test('reads, warm since it was open', (t) => walk(t, world, reading, { varied: true }));
  moduleTookPart(t, world);
  await t.test('reads, cold', (t) => walk(t, world, reading, { cold: true }));
  await t.test('writes', (t) => walk(t, world, writing, { cold: true }, { varied: true }));
  await t.test('the stream', (t) => checkStreams(t, world));
  await t.test('the hub', (t) => checkHub(t, world, subscribers));
});

for (const reads of ['token', 'owner']) {
  t.test(`reads=${reads}`, async (t) => {
    const world = await startWorld(t, reads);
    await world.open();
    await world.close();
    // Where the module has no part, nginx only passes a request on, so one way a pass is enough.
    const passes = [{ cold: true, only: 'directly' }, { only: 'nginx' }];
    await t.test('reads, cold and then warm', (t) => walk(t, world, reading, ...passes));
    moduleTookPart(t, world);
    await t.test('writes', (t) => walk(t, world, writing, ...passes));
    await t.test('the stream', (t) => checkStreams(t, world));
  });
}
