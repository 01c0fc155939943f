// A release's own nginx and service, left running through an upgrade. Neither knows of protected
// accounts, so neither may show one. The tests follow one upgrade, in order.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createConnection } from 'mysql2/promise';
import t from 'tap';
import { freePort } from '../../dist/cli/stack/ports.js';
import { listen } from '../delivery/stream/listener.js';
import { contains, fits } from '../harness/assert.js';
import { CERTIFICATES_ENV, checkout, runSkein, spawnSkein } from '../harness/cli.js';
import { SMALL_MYSQL } from '../harness/empty-database.js';
import { follow, fromModule, succeeded, whenWarm } from '../harness/graph.js';
import { HttpClient } from '../harness/http.js';
import { act, drained, HOME, post, USER_TIMELINE } from '../harness/posts.js';
import { scratchDirectory } from '../harness/scratch.js';
import { pageOf, protect, read, repost } from '../harness/social.js';
import { until } from '../harness/until.js';
import { checkLinks } from './links.js';
import { checkThreads } from './threads.js';

const COMMIT = readFileSync(join(import.meta.dirname, 'released-commit'), 'utf8').trim();
const root = join(checkout, 'build/releases', COMMIT);
execFileSync(join(import.meta.dirname, 'build-release'), [COMMIT], {
  env: { ...process.env, ...CERTIFICATES_ENV },
  stdio: ['ignore', 'ignore', 'inherit'],
});

delete process.env.SKEIN_NGINX;
const { Stack } = await import(join(root, 'dist/stack/stack.js'));
const { assign } = await import(join(root, 'dist/settings/load.js'));
const { issueTicket } = await import(join(root, 'dist/broker/ticket.js'));
const released = await Stack.start({
  dir: scratchDirectory(),
  assignments: assign({ 'nginx.port': 0 }, 'test'),
  cacheNodes: 1,
  mysqlSizes: SMALL_MYSQL,
});
const { info, paths } = released;
const { control } = released.sites[0].children;
const nginx = new HttpClient(info.url, info);
const direct = new HttpClient(info.apiUrl, info);
const admin = new HttpClient(info.adminUrl, { token: info.adminToken });

/** This checkout's service, with the released stack's settings but for `set`. */
function startCurrent(t, set = []) {
  const run = spawnSkein([
    'serve',
    '--config',
    paths.settings,
    ...set.flatMap((one) => ['--set', one]),
  ]);
  t.teardown(() => run.child.kill() && run.finished);
  return run;
}

const whenServing = (adminUrl) =>
  until(async () => (await fetch(`${adminUrl}/readyz`)).ok, 'the current service');

t.teardown(async () => {
  for (const client of [nginx, direct, admin]) client.close();
  await released.stop();
});

const login = { socketPath: info.mysqlSocket, user: 'root', database: 'skein' };
const sql = await createConnection({ ...login, supportBigNumbers: true, bigNumberStrings: true });
sql.on('error', () => {});
t.teardown(() => sql.destroy());
const storedPosts = async () => (await sql.query('SELECT * FROM posts'))[0];

const [OWNER, FAN, STRANGER, AWAY, OPEN] = ['1', '2', '3', '4', '5'];

async function runJob(name) {
  const { job } = (await admin.post(`/admin/${name}`)).json;
  const state = async () => (await admin.get(`/admin/jobs/${job.id}`)).json.state;
  await until(async () => (await state()) === 'done', `${name} to end`);
}

const setStanding = (user, action) => runJob(`users/${user}/${action}`);

await act(nginx, OWNER, 'account/update_profile', { screen_name: 'owner' });
for (const user of [OWNER, OPEN]) await follow(nginx, FAN, user);
const [first, second] = [await post(nginx, OWNER), await post(nginx, OWNER)];
for (const as of [FAN, AWAY, STRANGER]) await repost(nginx, as, first);
const middle = await post(nginx, AWAY, { in_reply_to_status_id: first });
await post(nginx, FAN, { in_reply_to_status_id: middle });
await post(nginx, OWNER);
await setStanding(AWAY, 'suspend');
const [READER, SHARER] = ['20', '21'];
for (const user of [OPEN, SHARER]) await follow(nginx, READER, user);
const tagged = await post(nginx, OPEN, { status: 'In the #Alps' });
const echo = await repost(nginx, SHARER, tagged);
const aside = await post(nginx, SHARER, { in_reply_to_status_id: await post(nginx, STRANGER) });
// As if the post had come through a broker.
const ticket = issueTicket(info.secret, BigInt(FAN));
await sql.query(
  'INSERT INTO post_outcomes (ticket, created_ms, post_ids) VALUES (UNHEX(?), ?, ?)',
  [ticket.id, Date.now(), await post(nginx, FAN)],
);

const ABOVE_FIRST = `${USER_TIMELINE}?user_id=${OWNER}&min_id=${first}&count=1`;
const HOME_OPTIONS = {
  'replies=all': [aside, echo, tagged],
  'collapse=true': [aside, tagged],
  'replies=followed': [echo, tagged],
  'collapse=true&replies=followed': [tagged],
};
const ID_PAGES = [
  [FAN, HOME],
  [STRANGER, `${USER_TIMELINE}?user_id=${OWNER}`],
  [FAN, ABOVE_FIRST],
  [STRANGER, `/1.1/followers/ids.json?user_id=${OWNER}`],
  [undefined, `/1.1/friends/ids/${OWNER}.xml`],
  [undefined, `/1.1/followers/ids.json?user_id=${OPEN}`],
];

/** A call of each public route in the release's own description, which it can make twice. */
async function everyCall() {
  const { paths: described } = succeeded(await admin.get('/admin/openapi.json')).json;
  const routes = Object.entries(described).filter(([, methods]) => !methods.servers);
  const calls = [];
  for (const [template, methods] of routes) {
    for (const method of Object.keys(methods)) {
      const isWrite = method === 'post' && !template.includes('lookup');
      const ofPosts = template.includes('/statuses/');
      const id = isWrite && ofPosts ? await post(nginx, FAN) : first;
      const values = { id, kind: 'likes', ticket: ticket.text, user: OWNER };
      const path = template.replace(/\{(\w+)\}/g, (_, name) => values[name] ?? OWNER);
      const options = { as: FAN, ...parametersOf(template, { isWrite, id }) };
      calls.push({ method: method.toUpperCase(), path, options });
    }
  }
  return calls;
}

function parametersOf(template, { isWrite, id }) {
  const as = 'service';
  const changes = [{ action: 'create', source_id: 8, target_id: 9 }];
  const topic = `${info.url}/feeds/${OWNER}.atom`;
  const cases = [
    [/idlists/, { as, query: { owner_id: OWNER, id: 9 } }],
    [/friendships\/batch/, { as, json: { changes } }],
    [/statuses\/batch/, { as, json: { posts: [{ user_id: 9, status: 'hi' }] } }],
    [/statuses\/update/, { form: { status: 'hi' } }],
    [/statuses\/(show|lookup|destroy|retweet|unretweet)/, { query: { id } }],
    [/friendships\/show/, { query: { source_id: FAN, target_id: OWNER } }],
    [/update_profile/, { form: { name: 'Fan' } }],
    [/home_|mentions_|(blocks|users)\/ids|\{/, {}],
    [/hub/, { form: { 'hub.mode': 'publish', 'hub.url': topic } }],
    [/./, { query: { user_id: isWrite ? 9 : OWNER } }],
  ];
  return cases.find(([pattern]) => pattern.test(template))[1];
}

/** 'stale' for a page that the module marks so. A stream has no end, so only its head is read. */
async function statusOf(client, { method = 'GET', path, options }) {
  if (!path.endsWith('/stream')) {
    const { status, headers } = await client.request(method, path, options);
    return headers['x-skein-cache'] === 'stale' ? 'stale' : status;
  }
  return listen(t, client, options.as).then(
    (listener) => (listener.drop(), 200),
    (error) => Number(/\d+$/.exec(error.message)),
  );
}

t.test('a running service stops answering once the database is migrated', async (t) => {
  const calls = await everyCall();
  t.ok(calls.length > 50);
  for (const call of calls) {
    const status = await statusOf(nginx, call);
    t.ok(status < 300, `before: ${call.method} ${call.path} gives ${status}`);
  }
  const fresh = await everyCall();
  await drained({ admin });
  for (const [as, path] of ID_PAGES) await whenWarm(nginx, path, { as });
  for (const query of Object.keys(HOME_OPTIONS)) {
    const { json } = await whenWarm(nginx, `${HOME}?${query}`, { as: READER });
    t.strictSame(json.ids, [aside, echo, tagged], `the release ignores ${query}`);
  }
  for (const call of fresh.filter(({ method }) => method === 'GET')) await statusOf(nginx, call);

  fits(t, await runSkein(['migrate', '--config', paths.settings]), {
    code: 0,
    stdout: /from version 8/,
  });
  // A change of names needs no renamed column, so it is still committed and logged before it fails.
  const checksums = async () =>
    (await sql.query('CHECKSUM TABLE posts, entries, timelines, lists'))[0];
  const before = await checksums();
  // What they have cached holds until their lease ends.
  const home = { path: HOME, options: { as: FAN } };
  for (const client of [nginx, direct]) {
    await until(async () => (await statusOf(client, home)) !== 200, 'a lease to end');
  }
  // A ping of its own feed does nothing and needs no SQL. Only the watchdog refuses it, a second later.
  const ping = fresh.find(({ path }) => path === '/hub');
  await until(async () => (await statusOf(direct, ping)) === 503, 'the watchdog');
  for (const call of fresh) {
    const statuses = [await statusOf(nginx, call), await statusOf(direct, call)];
    // To the released module this is an outage, in which it gives warm id pages for ten minutes.
    if (statuses[0] === 'stale' && /\/ids\b/.test(call.path)) statuses.shift();
    t.ok(
      statuses.every((status) => status >= 500),
      `${call.method} ${call.path} gives ${statuses}`,
    );
  }
  t.strictSame(await checksums(), before, 'it changed no list and no post');
  t.equal((await admin.get('/readyz')).status, 503);
});

t.test('no stale page of its nginx is of an account that is then protected', async (t) => {
  const [api, ...others] = [await freePort(), await freePort(), await freePort()];
  startCurrent(t, [`api.port=${api}`, `admin.port=${others[0]}`, `trust.port=${others[1]}`]);
  const beside = new HttpClient(`http://127.0.0.1:${api}`, info);
  t.teardown(() => beside.close());
  await whenServing(`http://127.0.0.1:${others[0]}`);
  async function statuses() {
    const found = [];
    for (const [as, path] of ID_PAGES.slice(1)) {
      found.push(await statusOf(nginx, { path, options: { as } }));
    }
    return found.map((status) => (status >= 500 ? 'none' : status));
  }
  t.strictSame(await statuses(), ['stale', 'stale', 'stale', 'stale', 'stale']);
  await protect(beside, OWNER);
  t.strictSame(await statuses(), ['none', 'none', 'none', 'none', 'stale']);
  await protect(beside, OWNER, false);
});

t.test('the service cannot be started again', async (t) => {
  await control.stop();
  const run = await runSkein(['serve', '--config', paths.settings], { root });
  t.equal(run.code, 1);
  contains(t, run.stdout + run.stderr, /schema version \d+, but .* Upgrade Skein/);
});

t.test(
  'what it wrote has threads, reposters and links, with a suspended user and after',
  async (t) => {
    const posts = await storedPosts();
    startCurrent(t);
    await whenServing(info.adminUrl);
    await checkLinks(t, async (query) => (await sql.query(query))[0], posts);
    await checkThreads(t, direct, posts, [AWAY]);
    await setStanding(AWAY, 'restore');
    await checkThreads(t, direct, posts, []);
  },
);

/** Starts the current service behind the released nginx. */
async function takeOver(t) {
  const run = startCurrent(t);
  await whenServing(info.adminUrl);
  await until(() => run.stdout.includes('An older nginx module'), 'the module to poll');
  const [as, path] = ID_PAGES.at(-1);
  await until(
    async () => (await statusOf(nginx, { path, options: { as } })) === 200,
    'it to take the answer',
  );
}

t.test('its nginx hands every page over to the current service', async (t) => {
  await takeOver(t);
  const gist = ({ status, text }) => ({ status, text });
  async function statuses() {
    const found = [];
    for (const [as, path] of ID_PAGES) {
      const wanted = await direct.get(path, { as });
      for (const headers of [{}, {}, { 'if-none-match': '"another"' }]) {
        const reply = await nginx.get(path, { as, headers });
        t.strictSame([gist(reply), fromModule(reply)], [gist(wanted), false], path);
      }
      found.push(wanted.status);
    }
    return found;
  }
  await drained({ admin });
  t.strictSame(await statuses(), [200, 200, 200, 200, 200, 200]);
  await protect(nginx, OWNER);
  await drained({ admin });
  t.strictSame(await statuses(), [200, 403, 200, 403, 403, 200]);
  t.strictSame((await nginx.get(ABOVE_FIRST, { as: FAN })).json.ids, [second]);
});

t.test("its nginx hands over a home's options, and passes on channels and lists", async (t) => {
  await takeOver(t);
  for (const [query, ids] of Object.entries(HOME_OPTIONS)) {
    for (const pass of ['cold', 'warm']) {
      const reply = await nginx.get(`${HOME}?${query}`, { as: READER });
      t.strictSame([reply.json.ids, fromModule(reply)], [ids, false], `${query}, ${pass}`);
    }
  }

  const channel = 'tag:alps';
  await act(nginx, STRANGER, 'channels/follow', { channel });
  t.strictSame(await pageOf(nginx, READER, 'channels/timeline/ids', { channel }), []);
  await runJob('channels/tag');
  t.strictSame(await pageOf(nginx, READER, 'channels/timeline/ids', { channel }), [tagged]);
  t.strictSame(await pageOf(nginx, READER, 'channels/followers/ids', { channel }), [STRANGER]);
  t.ok((await pageOf(nginx, STRANGER, 'statuses/home_timeline/ids')).includes(tagged));

  const list_id = (await act(nginx, READER, 'lists/create', { name: 'Sharers' })).id_str;
  await act(nginx, READER, 'lists/members/create', { list_id, user_id: SHARER });
  t.equal((await read(nginx, READER, 'lists/show', { list_id })).member_count, 1);
  t.strictSame(await pageOf(nginx, READER, 'lists/statuses/ids', { list_id }), [aside, echo]);
});
