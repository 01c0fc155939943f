import { SkeinClient } from 'skein';
import t from 'tap';
import { serverDirectives } from '../../../dist/api/nginx/locations.js';
import { failsWith, fits } from '../../harness/assert.js';
import { addFollowers, follow, range } from '../../harness/graph.js';
import { act, drained, pauseQueue, post, resumeQueue } from '../../harness/posts.js';
import { actingFor, like, protect, read, repost, tryRead, unlike } from '../../harness/social.js';
import { startStack, until } from '../../harness/stack.js';
import { CHANGES, changesAfter, now, pageAfter, tryAfter, withoutPositions } from './reading.js';

const stack = await startStack(t);
const HOUR_MS = 3_600_000;

async function changesOf(work) {
  const after = await now(stack);
  await work();
  await drained(stack);
  return withoutPositions(await changesAfter(stack, after));
}

const twice = async (work) => (await work(), work());
const send = (as, route, form) => twice(() => act(stack, as, route, form));
const edge = (type, user_id, target_id) => ({ type, user_id, target_id });

t.test('a new database starts at 0, and bad parameters are named', async (t) => {
  t.strictSame(await pageAfter(stack), { changes: [], next: '0' });
  t.strictSame(await tryRead(stack, 1, 'changes'), [403, 220]);
  t.strictSame(await tryRead(stack, undefined, 'changes'), [401, 215]);
  fits(t, await stack.get(CHANGES, actingFor(1)), { status: 403, text: /X-Skein-User/ });
  for (const [name, value] of Object.entries({ after: '1x', count: 0, wait: -1 })) {
    const reply = await tryAfter(stack, '0', { [name]: value });
    fits(t, reply, { status: 400, text: new RegExp(`${name} must be`) });
  }
});

t.test('nginx allows for the longest wait', async (t) => {
  for (const role of ['owner', 'guest']) {
    const config = serverDirectives(stack.settings, role).join('\n');
    const [, timeoutMs] = /changes\S+json\S* \{\s+proxy_read_timeout (\d+)ms/.exec(config);
    t.ok(Number(timeoutMs) > 35_000, role);
  }
});

t.test('follows, requests, mutes, and a block with all that it ends', async (t) => {
  const ids = {};
  const changes = await changesOf(async () => {
    await twice(() => follow(stack, 1, 2));
    ids.original = await post(stack, 2);
    ids.repost = await repost(stack, 1, ids.original);
    await twice(() => protect(stack, 1));
    await twice(() => follow(stack, 2, 1));
    await send(1, 'mutes/users/create', { user_id: 2 });
    await send(1, 'blocks/create', { user_id: 2 });
    await follow(stack, 3, 1);
    await protect(stack, 1, false);
  });
  const reposted = { user_id: '1', status_id: ids.repost, retweeted_status_id: ids.original };
  t.strictSame(changes, [
    edge('follow', '1', '2'),
    { type: 'post', user_id: '2', status_id: ids.original },
    { type: 'post', ...reposted },
    { type: 'protect', user_id: '1' },
    edge('request', '2', '1'),
    edge('mute', '1', '2'),
    edge('unfollow', '1', '2'),
    edge('unrequest', '2', '1'),
    edge('block', '1', '2'),
    { type: 'delete', ...reposted },
    edge('request', '3', '1'),
    { type: 'unprotect', user_id: '1' },
    edge('follow', '3', '1'),
    edge('unrequest', '3', '1'),
  ]);
});

t.test("a post's changes have its external id, and a repost's do not", async (t) => {
  const ids = {};
  const changes = await changesOf(async () => {
    const id = (ids.post = await twice(() => post(stack, 10, { status: '#a', external_id: 77 })));
    ids.repost = await twice(() => repost(stack, 11, id));
    await twice(() => like(stack, 11, id));
    await twice(() => unlike(stack, 11, id));
    await like(stack, 12, id);
    await act(stack, 10, 'statuses/destroy', { id });
  });
  const own = { status_id: ids.post, external_id: '77' };
  const reposted = { user_id: '11', status_id: ids.repost, retweeted_status_id: ids.post };
  t.strictSame(changes, [
    { type: 'post', user_id: '10', ...own },
    { type: 'post', ...reposted },
    { type: 'react', user_id: '11', kind: 'like', ...own },
    { type: 'unreact', user_id: '11', kind: 'like', ...own },
    { type: 'react', user_id: '12', kind: 'like', ...own },
    { type: 'delete', user_id: '10', ...own },
    { type: 'delete', ...reposted },
    { type: 'unreact', user_id: '12', kind: 'like', status_id: ids.post },
  ]);
});

t.test('profiles, marks, channels and lists, of which repeats give nothing', async (t) => {
  await follow(stack, 21, 20);
  await drained(stack);
  const [{ position }] = (await read(stack, 20, 'notifications/list')).groups;
  let list_id;
  const changes = await changesOf(async () => {
    await send(20, 'account/update_profile', { screen_name: 'ann', data: '{"a":1}' });
    await send(20, 'account/update_profile', { screen_name: 'Ann' });
    await send(20, 'notifications/mark', { position });
    await send('service', 'channels/update', { channel: 'group:a' });
    await send('service', 'channels/update', { channel: 'group:a', closed: true });
    await send(20, 'channels/follow', { channel: 'tag:b' });
    await send(20, 'channels/unfollow', { channel: 'tag:b' });
    list_id = (await act(stack, 20, 'lists/create', { name: 'Mine' })).id_str;
    await send(20, 'lists/update', { list_id, name: 'Ours' });
    await send(20, 'lists/members/create', { list_id, user_id: 21 });
    const destroy = () => stack.post('/1.1/lists/destroy.json', { as: 20, form: { list_id } });
    await Promise.all([destroy(), destroy()]);
    await send('service', 'idlists/saved/add', { owner_id: 5, id: '6,7,6' });
    await send('service', 'idlists/saved/remove', { owner_id: 5, id: '7,8' });
  });
  const user_id = '20';
  const saved = { kind: 'saved', owner_id: '5' };
  t.strictSame(changes, [
    { type: 'profile', user_id },
    { type: 'profile', user_id },
    { type: 'mark', user_id, read_position: position },
    { type: 'channel_update', channel: 'group:a', closed: false },
    { type: 'channel_update', channel: 'group:a', closed: true },
    { type: 'channel_follow', user_id, channel: 'tag:b' },
    { type: 'channel_unfollow', user_id, channel: 'tag:b' },
    { type: 'list_create', user_id, list_id },
    { type: 'list_update', user_id, list_id },
    { type: 'list_add', list_id, target_id: '21' },
    { type: 'list_remove', list_id, target_id: '21' },
    { type: 'list_destroy', user_id, list_id },
    { type: 'idlist_add', ...saved, entry_id: '6' },
    { type: 'idlist_add', ...saved, entry_id: '7' },
    { type: 'idlist_remove', ...saved, entry_id: '7' },
  ]);
});

t.test('an import or an account job is one change', async (t) => {
  await repost(stack, 32, await post(stack, 31));
  await like(stack, 33, await post(stack, 30));
  const files = {
    follows: '30,31\n33,30\n',
    blocks: '31,32\n',
    users: 'id,screen_name,protected\n34,kim,true\n',
    posts: 'id,user_id,created_at,text\n900,30,2020-01-01T00:00:00Z,old\n',
    'list-members': 'owner_id,name,member_id\n30,Theirs,31\n',
  };
  const load = (kind, body = files[kind]) => stack.job('/admin/import', { query: { kind }, body });
  const actions = ['suspend', 'restore', 'erase'];
  const changes = await changesOf(async () => {
    for (const kind of Object.keys(files)) fits(t, await load(kind), { error: null }, kind);
    fits(t, await load('follows'), { result: { added: 0 } });
    fits(t, await load('follows', '1,2\n3,x\n'), { state: 'failed' });
    for (const action of actions) await twice(() => stack.job(`/admin/users/30/${action}`));
  });
  t.strictSame(changes, [
    ...Object.keys(files).map((kind) => ({ type: 'import', kind })),
    ...actions.map((type) => ({ type, user_id: '30' })),
  ]);
  t.strictSame(await stack.sql('SELECT * FROM running_imports'), []);
});

t.test("a killed process's import is told of by another", async (t) => {
  const waiting = pageAfter(stack, await now(stack), { wait: 30 });
  await stack.sql("INSERT INTO running_imports VALUES ('live', 'users', ?), ('dead', 'mutes', 1)", [
    Date.now() + HOUR_MS,
  ]);
  t.strictSame(withoutPositions((await waiting).changes), [{ type: 'import', kind: 'mutes' }]);
  t.strictSame(await stack.sql('SELECT kind FROM running_imports'), [{ kind: 'users' }]);
});

t.test('pages are full, and any position of a batch resumes', async (t) => {
  const start = await now(stack);
  await addFollowers(stack, 40, range(1000, 1100));
  const all = await changesAfter(stack, start);
  t.strictSame(
    all.map(({ user_id }) => Number(user_id)),
    range(1000, 1100),
  );
  for (const at of [0, 500, 997, 999, 1098]) {
    const changes = all.slice(at + 1, at + 6);
    const page = await pageAfter(stack, all[at].position, { count: 5 });
    t.strictSame(page, { changes, next: changes.at(-1).position });
  }
  t.equal((await pageAfter(stack, start, { count: 5000 })).changes.length, 1000);
  t.equal(await now(stack), all.at(-1).position);
});

t.test('the feed runs while work is shed, and a wait outlasts internal entries', async (t) => {
  await pauseQueue(stack);
  const after = await now(stack);
  await post(stack, 41, { status: '@ann' });
  await stack.admin.put('/admin/shedding', { json: { writes: true, fullPosts: true } });
  const { changes, next } = await pageAfter(stack, after);
  fits(t, changes, [{ type: 'post' }]);
  const waiting = pageAfter(stack, next, { wait: 30 });
  await stack.admin.put('/admin/shedding', { json: { writes: false, fullPosts: false } });
  await resumeQueue(stack);
  await drained(stack);
  await protect(stack, 41);
  fits(t, (await waiting).changes, [{ type: 'protect' }]);
});

t.test("the client's iterator starts from now, and outwaits its own timeout", async (t) => {
  const asked = [];
  const client = new SkeinClient({
    url: stack.url,
    token: stack.token('service'),
    timeoutMs: 1000,
    async fetch(url, init) {
      // The change comes while its first wait fails.
      if (asked.push(url) !== 2) return fetch(url, init);
      await follow(stack, 42, 43);
      throw new Error('cut');
    },
  });
  const failures = [];
  const onRetry = ({ message }) => failures.push(message);
  const changes = client.changes({ waitSeconds: 2, onRetry });
  fits(t, (await changes.next()).value, edge('follow', '42', '43'));
  const later = changes.next();
  await until(() => asked.length > 4, 'a whole wait');
  await follow(stack, 44, 43);
  fits(t, (await later).value, edge('follow', '44', '43'));
  t.equal(failures.length, 1);
  await failsWith(t, client.changes({ after: '12' }).next(), { status: 410 });
  await failsWith(t, client.changes({ waitSeconds: 0 }).next(), { name: 'RangeError' });
});

t.test('a position ages out with the changes after it, and not at the head', async (t) => {
  const age = (hours) =>
    stack.sql(`UPDATE change_log SET created_ms = created_ms - ${hours * HOUR_MS}`);
  const behind = await now(stack);
  await addFollowers(stack, 50, [51, 52]);
  await drained(stack);
  const [midway, head] = (await changesAfter(stack, behind)).map(({ position }) => position);
  await age(23);
  t.equal((await changesAfter(stack, behind)).length, 2);

  async function checkAged(when) {
    for (const after of ['0', behind, midway]) {
      fits(t, await tryAfter(stack, after), { status: 410, text: /changes\.keepHours/ }, when);
    }
    t.strictSame(await pageAfter(stack, head), { changes: [], next: head });
    t.equal(await now(stack), head);
  }
  await age(2);
  await checkAged('at once');
  await until(async () => (await stack.sql('SELECT 1 FROM change_log')).length === 0, 'pruning');
  await checkAged('once pruned');
  await follow(stack, 53, 50);
  t.strictSame(withoutPositions(await changesAfter(stack, head)), [edge('follow', '53', '50')]);
});
