// What is particular to ids=text. twins.slow.js holds all else to what ids=number does.
import { join } from 'node:path';
import t from 'tap';
import { numberOfText } from '../../../dist/store/ids/text.js';
import { feedOf, subscribed } from '../../delivery/hub/subscribers.js';
import { listen } from '../../delivery/stream/listener.js';
import { contains, fits } from '../../harness/assert.js';
import { runSkein } from '../../harness/cli.js';
import {
  addFollowers,
  follow,
  followersOf,
  fromModule,
  removeFollowers,
  succeeded,
  whenWarm,
} from '../../harness/graph.js';
import { act, drained, HOME, post, USER_TIMELINE } from '../../harness/posts.js';
import { outcomeOf, read } from '../../harness/social.js';
import { seededRandom, startStack, until } from '../../harness/stack.js';
import { asHeader, AWKWARD_IDS, uuidOf } from '../../harness/text-ids.js';

const stack = await startStack(t, {
  set: { ids: 'text', reads: 'public', 'hub.allowAddresses': '127.0.0.1' },
});
const random = seededRandom('text ids');
const FOLLOWERS = '/1.1/followers/ids.json';
const gist = ({ status, text, headers }) => ({ status, text, etag: headers.etag });

async function agree(t, path, options) {
  const served = await whenWarm(stack, path, options);
  t.strictSame(gist(served), gist(await stack.direct.get(path, options)), path);
  return served;
}

t.test('the module gives the pages that the service does, across blocks', async (t) => {
  const all = random.shuffled([
    ...AWKWARD_IDS,
    ...Array.from({ length: 1300 }, () => uuidOf(random)),
  ]);
  const gone = all.filter((id) => !AWKWARD_IDS.includes(id) && random.chance(0.2));
  const list = { as: 'service', query: { owner_id: 'shelf "1"' } };
  const edit = (action, id) =>
    stack.post(`/1.1/idlists/seen/${action}.json`, { ...list, json: { id } });
  await addFollowers(stack, 'star', all);
  await removeFollowers(stack, 'star', gone);
  for (const ids of [all.slice(0, 1000), all.slice(1000)]) succeeded(await edit('add', ids));
  const kept = all.filter((id) => !gone.includes(id)).reverse();
  t.strictSame((await agree(t, FOLLOWERS, { query: { user_id: 'star' } })).json.ids, kept);
  const ascending = { ...list, query: { ...list.query, order: 'asc' } };
  t.strictSame((await agree(t, '/1.1/idlists/seen/ids.json', ascending)).json.ids, all);

  const xml = (await agree(t, '/1.1/followers/ids/star.xml')).text;
  const unescaped = (text) =>
    text.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&');
  t.strictSame(
    [...xml.matchAll(/<id>([^<]*)<\/id>/g)].map(([, id]) => unescaped(id)),
    kept,
  );

  for (let round = 0; round < 40; round++) {
    const query = {
      ...list.query,
      user_id: 'star',
      cursor: random.between(-1400, 1400),
      count: random.pick([1, 20, 200, 700]),
      order: random.pick(['asc', 'desc']),
      stringify_ids: random.chance(0.5),
    };
    const stem = random.pick(['followers', 'idlists/seen']);
    await agree(t, `/1.1/${stem}/ids.${random.pick(['json', 'xml'])}`, { as: 'service', query });
  }

  // With no cache node, the page is one query.
  const cached = gist(await stack.direct.get(FOLLOWERS, { query: { user_id: 'star' } }));
  stack.freeze('memcached');
  t.strictSame(gist(await stack.direct.get(FOLLOWERS, { query: { user_id: 'star' } })), cached);
  stack.thaw('memcached');
});

t.test('each awkward id is its own user, in a query, a path, a token and a header', async (t) => {
  for (const id of AWKWARD_IDS) {
    await follow(stack, `fan of ${id.slice(0, 50)}`, id);
    await post(stack, id, { external_id: id });
  }
  await drained(stack);
  for (const id of AWKWARD_IDS) {
    const fans = [`fan of ${id.slice(0, 50)}`];
    const path = `/1.1/followers/ids/${encodeURIComponent(id)}.json`;
    const acting = { as: 'service', headers: { 'x-skein-user': asHeader(id) } };
    for (const options of [{ query: { user_id: id } }, { as: id }, acting])
      t.strictSame((await agree(t, FOLLOWERS, options)).json.ids, fans);
    const byPath = id.includes('/') ? await stack.get(path) : await agree(t, path);
    t.strictSame(byPath.json.ids, fans);
    t.strictSame((await agree(t, HOME, { as: fans[0] })).json.external_ids, [id]);
    contains(
      t,
      (await stack.get(`/feeds/${encodeURIComponent(id)}.atom`)).text,
      `user_id=${encodeURIComponent(id)}`,
    );
  }
});

t.test('the module takes no path for one that the service would not', async (t) => {
  await whenWarm(stack, '/1.1/followers/ids/7.json');
  const paths = [
    'ids/7%2Ejson',
    '%69ds/7.json',
    'ids/x%2F..%2F7.json',
    'ids/%37.json',
    'ids/.json',
  ];
  for (const path of paths.map((one) => `/1.1/followers/${one}`))
    t.strictSame(gist(await stack.get(path)), gist(await stack.direct.get(path)), path);

  const id = 'é'.repeat(64);
  await whenWarm(stack, `/1.1/followers/ids/${encodeURIComponent(id)}.json`);
  t.notOk(
    fromModule(await stack.get(`/1.1/followers/ids/${asHeader(id)}.json`)),
    'nor bytes unescaped',
  );
});

t.test('a page shows external ids beside posts that have none', async (t) => {
  const externals = Array.from({ length: 30 }, (_, at) => (at % 3 ? `post "${at}"` : null));
  const posts = externals.map((external_id) => ({ user_id: 'writer', status: 'hi', external_id }));
  succeeded(await stack.post('/1.1/statuses/batch.json', { as: 'service', json: { posts } }));
  for (const count of [1, 5, 200]) {
    const { json } = await agree(t, USER_TIMELINE, { query: { user_id: 'writer', count } });
    t.strictSame(json.external_ids, externals.toReversed().slice(0, count));
  }
});

t.test('what is no id is refused with the rule, wherever it stands', async (t) => {
  const rule = /must be an id of 1 to 128 bytes/;
  for (const user_id of ['', 'a,b', 'a\tb', 'a\u0085', 'x'.repeat(129), 'é'.repeat(65)]) {
    fits(t, await stack.get(FOLLOWERS, { query: { user_id } }), { status: 400, text: rule });
    fits(t, await stack.get(FOLLOWERS, { as: user_id }), { status: 401 });
    const changes = [{ action: 'create', source_id: 'a', target_id: user_id }];
    const batch = await stack.post('/1.1/friendships/batch.json', {
      as: 'service',
      json: { changes },
    });
    fits(t, batch, { status: 400, text: /changes\[0\]\.target_id must be an id of/ });
  }
  fits(t, await stack.get(`${FOLLOWERS}?user_id=%FF`), { status: 400, text: rule });
  const latin1 = { as: 'service', headers: { 'x-skein-user': 'Zoë' } };
  fits(t, await stack.get(FOLLOWERS, latin1), { status: 400, text: rule });
  const users = await read(stack, 'service', 'users/lookup', { user_id: ' 7,7' });
  t.strictSame(
    users.map(({ id, statuses_count }) => [id, statuses_count]),
    [
      [' 7', 0],
      ['7', 1],
    ],
  );
});

t.test('reading an id never seen stores nothing, and its stream is its own later', async (t) => {
  const stored = () => stack.sql('CHECKSUM TABLE text_ids, lists, users');
  await drained(stack);
  const before = await stored();
  const stream = await listen(t, stack, 'new|1');
  fits(t, await read(stack, 'new|1', 'users/show', { user_id: 'new|2' }), {
    id: 'new|2',
    id_str: 'new|2',
  });
  t.strictSame(await followersOf(stack, 'new|2'), []);
  t.strictSame(await read(stack, 'new|1', 'statuses/home_timeline'), []);
  t.equal((await act(stack, 'new|1', 'users/lookup', { user_id: 'new|3' }))[0].id, 'new|3');
  t.strictSame(await stored(), before);

  await follow(stack, 'new|1', 'new|2');
  let events = '';
  stream.response.on('data', (text) => (events += text));
  const id = await post(stack, 'new|2', { external_id: 'first' });
  await stream.receives(id);
  fits(t, stream.statuses, [{ user: { id: 'new|2' }, external_id: 'first' }]);
  await act(stack, 'new|2', 'favorites/create', { id: await post(stack, 'new|1') });
  await act(stack, 'new|2', 'statuses/destroy', { external_id: 'first' });
  await until(() => stream.deletes.includes(id) && stream.notifications.length > 0);
  contains(t, events, '"user_id":"new|2","user_id_str":"new|2"}');
  fits(t, stream.notifications[0], { users: [{ id: 'new|2' }] });
});

t.test("the change feed and an account's export have texts", async (t) => {
  const { next: after } = await read(stack, 'service', 'changes');
  await follow(stack, 'feed|1', 'feed|"2"');
  await post(stack, 'feed|1', { external_id: 'feed|3' });
  await act(stack, 'service', 'idlists/seen/add', { owner_id: 'feed|4', id: 'feed|5' });
  fits(t, (await read(stack, 'service', 'changes', { after })).changes, [
    { type: 'follow', user_id: 'feed|1', target_id: 'feed|"2"' },
    { type: 'post', user_id: 'feed|1', external_id: 'feed|3' },
    { type: 'idlist_add', owner_id: 'feed|4', entry_id: 'feed|5' },
  ]);
  const { text } = await stack.admin.get('/admin/users/feed%7C1/export');
  fits(
    t,
    text
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
    [
      { type: 'account', user_id: 'feed|1' },
      { type: 'post', external_id: 'feed|3' },
      { type: 'following', user_id: 'feed|"2"' },
      { type: 'end' },
    ],
  );
  const posts = await stack.admin.get('/admin/users/feed%7C1/posts?external_id=feed%7C3');
  fits(t, posts.json, [{ user: { id: 'feed|1' } }]);
});

t.test('the hub delivers the feed of an id that was new to it', async (t) => {
  const subscriber = await subscribed(t, stack, feedOf(stack, encodeURIComponent('hub|<1>')));
  await post(stack, 'hub|<1>', { status: '#news' });
  contains(t, (await subscriber.received(1)).text, 'User hub|&lt;1&gt;');
});

t.test(
  'a message gives back the digits that a request had, whatever they are the hash of',
  async (t) => {
    const digits = String(numberOfText('auth0|12ab'));
    contains(
      t,
      (await stack.get('/1.1/users/show.json', { query: { screen_name: digits } })).text,
      digits,
    );
    const name = `"${digits.slice(0, -1)}\\u003${digits.at(-1)}"`;
    const form = { status: 'x', data: `{${name}:0,${name}:1}` };
    const twice = await stack.post('/1.1/statuses/update.json', { as: 'prober', form });
    contains(t, twice.text, digits, 'also if it had them in another spelling');
    const refusal = await stack.post('/1.1/blocks/create.json', {
      as: 'auth0|12ab',
      form: { user_id: 'auth0|12ab' },
    });
    contains(t, refusal.text, 'User auth0|12ab cannot');
  },
);

t.test('a page waits for a text that was lost, and caches nothing in its place', async (t) => {
  await follow(stack, 'lost|1', 'lost|2');
  await stack.sql('DELETE FROM text_ids WHERE id = ?', [numberOfText('lost|1')]);
  succeeded(await stack.admin.post('/admin/cache/flush'));
  fits(t, await stack.get(FOLLOWERS, { query: { user_id: 'lost|2' } }), {
    status: 503,
    text: /Repeat the write/,
  });
  await follow(stack, 'lost|1', 'lost|2');
  t.strictSame(await followersOf(stack, 'lost|2'), ['lost|1']);
});

const textOf = async (id) =>
  (
    await stack.sql('SELECT text FROM text_ids WHERE id = ?', [numberOfText(id)])
  )[0]?.text.toString();

t.test('each write stores the texts that it uses, and its repeat any that were lost', async (t) => {
  const id = await post(stack, 'known');
  const list_id = (await act(stack, 'known', 'lists/create', { name: 'A' })).id_str;
  await act(stack, 'shy', 'account/update_profile', { protected: true });
  const edge = (action) => ({ action, source_id: 'w|from', target_id: 'w|to' });
  await follow(stack, 'known', 'shy');
  await drained(stack);
  const writes = [
    ['w|follows', 'friendships/create', { user_id: 'w|followed' }],
    ['w|asks', 'friendships/create', { user_id: 'shy' }],
    ['w|blocks', 'blocks/create', { user_id: 'w|blocked' }],
    ['w|mutes', 'mutes/users/create', { user_id: 'w|muted' }],
    ['w|likes', 'favorites/create', { id }],
    ['w|reposts', 'statuses/retweet', { id }],
    ['w|posts', 'statuses/update', { status: 'a', external_id: 'w|post' }],
    ['w|joins', 'channels/follow', { channel: 'tag:w' }],
    ['w|lists', 'lists/create', { name: 'B' }],
    ['w|named', 'account/update_profile', { name: 'W' }],
    ['w|marks', 'notifications/mark', { position: 1 }],
    ['known', 'lists/members/create', { list_id, user_id: 'w|member' }],
    ['service', 'idlists/seen/add', { owner_id: 'w|owner', id: 'w|entry' }],
    ['service', 'friendships/batch', { changes: [edge('create'), edge('destroy')] }],
  ];
  const texts = JSON.stringify(writes).match(/w\|\w+/g);
  async function writeAll() {
    for (const [as, route, json] of writes)
      succeeded(await stack.post(`/1.1/${route}.json`, { as, json }));
    t.strictSame(await Promise.all(texts.map(textOf)), texts);
  }
  await writeAll();
  await drained(stack);
  await stack.sql('DELETE FROM text_ids WHERE id IN (?)', [texts.map(numberOfText)]);
  succeeded(await stack.admin.post('/admin/cache/flush'));
  await writeAll();
});

t.test('a number that another text takes while a write waits refuses it whole', async (t) => {
  const holder = await stack.sqlConnection();
  t.teardown(() => holder.destroy());
  await drained(stack);
  await holder.query('BEGIN');
  await holder.query('SELECT 1 FROM log_head FOR UPDATE');
  const reply = stack.post('/1.1/friendships/create.json', {
    as: 'slow',
    form: { user_id: 'raced' },
  });
  await until(
    async () =>
      (await stack.sql('SHOW PROCESSLIST')).some(({ Info }) => /^UPDATE log_head/.test(Info)),
    'the write to wait',
  );
  await holder.query("INSERT INTO text_ids VALUES (?, 'quick')", [numberOfText('slow')]);
  await holder.query('COMMIT');
  t.strictSame(outcomeOf(await reply), [409, 120]);
  t.strictSame([await textOf('slow'), await textOf('raced')], ['quick', undefined]);
  t.strictSame(await followersOf(stack, 'raced'), []);
});

t.test('an id with the hash of another is refused, and never taken for it', async (t) => {
  await follow(stack, 'late', 'star');
  await post(stack, 'late');
  // No such pair is known, so the row is made to say that another came first.
  await stack.sql("UPDATE text_ids SET text = 'early' WHERE id = ?", [numberOfText('late')]);
  succeeded(await stack.admin.post('/admin/cache/flush'));
  await whenWarm(stack, FOLLOWERS, { query: { user_id: 'star' } });
  for (const [path, options] of [
    [HOME, { as: 'late' }],
    [FOLLOWERS, { query: { user_id: 'late' } }],
    // This page is cached, so only the text keeps the module from it.
    [FOLLOWERS, { as: 'late', query: { user_id: 'star' } }],
  ]) {
    for (let pass = 0; pass < 2; pass++) {
      const reply = await stack.get(path, options);
      t.strictSame([outcomeOf(reply), fromModule(reply)], [[409, 120], false]);
    }
  }
  const write = await stack.post('/1.1/friendships/create.json', {
    as: '7',
    form: { user_id: 'late' },
  });
  fits(t, write, { status: 409, text: /\\"late\\" cannot be used/ });
});

t.test('a database keeps its sort', async (t) => {
  const config = join(stack.dir, 'run/settings.json');
  for (const command of ['serve', 'migrate']) {
    const run = await runSkein([command, '--config', config], { env: { SKEIN_IDS: 'number' } });
    t.equal(run.code, 1);
    contains(t, run.stdout + run.stderr, 'the database was first used with ids=text');
  }
  fits(t, await stack.job('/admin/verify'), { result: { wrongValues: 0 } });
});
