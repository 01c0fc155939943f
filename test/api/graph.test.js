import t from 'tap';
import { containing, contains, fits } from '../harness/assert.js';
import { allIds, follow, followersOf, friendsOf, range, whenWarm } from '../harness/graph.js';
import { startStack } from '../harness/stack.js';

const stack = await startStack(t);
const refusal = ({ status, json }) => [status, json.errors[0].code];
const rename = (as, screen_name) =>
  stack.post('/1.1/account/update_profile.json', { as, json: { screen_name } });
const batch = (changes) =>
  stack.post('/1.1/friendships/batch.json', { as: 'service', json: { changes } });
const change = (action, source_id, target_id) => ({ action, source_id, target_id });

t.test('parameters come from the query, a form or JSON', async (t) => {
  const path = '/1.1/friendships/create.json';
  const asJson = { 'content-type': 'application/json' };
  await stack.post(path, { as: 2, query: { user_id: 1 }, body: '', headers: asJson });
  await stack.post(path, { as: 3, form: { user_id: 1, unknown: 'x' } });
  await stack.post(path, { as: 'service', json: { user_id: 1 }, headers: { 'x-skein-user': '4' } });
  t.strictSame(await followersOf(stack, 1), ['4', '3', '2']);
  fits(t, (await stack.get('/1.1/users/show.json?user_id=1')).json, {
    id_str: '1',
    followers_count: 3,
    friends_count: 0,
    statuses_count: 0,
  });
});

t.test('bad input is refused, and the cause named', async (t) => {
  const cases = {
    '': [38, 'user_id'],
    'user_id=-1': [44, 'user_id'],
    'user_id=9223372036854775808': [44, 'user_id'],
    'user_id=1&user_id=2': [44, 'more than once'],
    'user_id=1&count=0': [44, 'count'],
    'user_id=1&cursor=9223372036854775808': [44, 'cursor'],
    'user_id=1&cursor=1.5': [44, 'cursor'],
    'user_id=1&page=2': [44, 'page'],
    'user_id=1&offset=2': [44, 'offset'],
    'user_id=1&stringify_ids=maybe': [44, 'stringify_ids'],
    'screen_name=a%20b': [44, 'screen_name'],
  };
  for (const [query, [code, message]] of Object.entries(cases)) {
    const reply = await stack.get(`/1.1/followers/ids.json?${query}`);
    fits(
      t,
      reply,
      { status: 400, json: { errors: [{ code, message: containing(message) }] } },
      query,
    );
  }
  const xml = await stack.get('/followers/ids.xml?user_id=%3Cb%3E');
  t.match(xml.text, /^<errors><error code="44">[^<>]*&#60;b&#62;[^<>]*<\/error><\/errors>$/);
  t.strictSame(refusal(await stack.get('/1.1/nothing.json')), [404, 34]);
  t.strictSame(refusal(await stack.get('/followers/ids/%ff.json')), [400, 44]);
  for (const body of ['{"user_id":', '{"user_id":[1]}', `{"a":${'['.repeat(500_000)}`]) {
    const reply = await stack.post('/1.1/friendships/create.json', { as: 1, body });
    t.strictSame(refusal(reply), [400, 44]);
  }
});

t.test('a batch is applied in order, or not at all', async (t) => {
  const good = await batch([
    change('create', 11, 10),
    { ...change('create', 12, 10), created_at: '2018-10-10T20:19:24Z' },
    change('destroy', 11, 10),
    change('create', 11, 10),
    change('create', 10, 12),
  ]);
  t.strictSame(
    good.json.results.map(({ id }) => id),
    [10, 10, 10, 10, 12],
  );
  t.strictSame(await followersOf(stack, 10), ['11', '12']);
  const [row] = await stack.sql("SELECT created_ms FROM entries WHERE owner = 12 AND kind = 'G'");
  t.equal(row.created_ms, '1539202764000');

  const [refused, neighbour] = await Promise.all([
    batch([change('create', 13, 10), change('create', 13, 13)]),
    batch([change('create', 14, 10)]),
  ]);
  t.equal(refused.status, 403);
  t.equal(neighbour.status, 200, 'a refused write fails alone');
  t.strictSame(await friendsOf(stack, 13), []);
  contains(t, (await batch([change('create', 1, 'x')])).text, 'changes[0].target_id');
  contains(t, (await batch(range(0, 1001).map((id) => change('create', id, 5000)))).text, '1000');
});

t.test('relationships', async (t) => {
  await follow(stack, 20, 21);
  await follow(stack, 22, 20);
  fits(t, (await stack.get('/1.1/friendships/show.json?source_id=20&target_id=21')).json, {
    relationship: {
      source: { id_str: '20', following: true, followed_by: false },
      target: { id_str: '21', following: false, followed_by: true },
    },
  });
  const { json } = await stack.get('/1.1/friendships/lookup.json?user_id=21,22,23', { as: 20 });
  t.strictSame(
    json.map(({ connections }) => connections),
    [['following'], ['followed_by'], ['none']],
  );
  const tooMany = await stack.get(`/1.1/users/lookup.json?user_id=${range(0, 101).join()}`);
  t.strictSame(refusal(tooMany), [400, 44]);
});

t.test('screen names, in any script and letter case', async (t) => {
  const names = [
    ['Straße', 'STRASSE'],
    ['Οδός', 'ΟΔΌΣ'],
    ['हिन्दी', 'हिन्दी'],
    ['José', 'JOSE\u0301'],
    ['小明-1_', '小明-1_'],
  ];
  for (const [index, [name, typed]] of names.entries()) {
    t.equal((await rename(30 + index, name)).json.screen_name, name);
    await stack.post('/1.1/friendships/create.json', { as: 40, form: { screen_name: typed } });
    const path = `/followers/ids/${encodeURIComponent(typed)}.xml`;
    contains(t, (await stack.get(path)).text, '<id_list><ids><id>40</id></ids>');
    t.equal((await rename(99, typed)).status, 409);
  }
  t.equal((await rename(30, 'STRAẞE')).status, 200, 'an owner may change the case');
  await rename(30, 'other');
  t.strictSame(refusal(await stack.get('/1.1/users/show.json?screen_name=strasse')), [404, 50]);
  const found = await stack.get('/1.1/users/lookup.json?screen_name=OTHER,nobody&user_id=7');
  t.strictSame(
    found.json.map(({ id }) => id),
    [7, 30],
  );
  const name = `'); DROP TABLE users; -- \\ "<b>😀`;
  const saved = await stack.post('/1.1/account/update_profile.json', { as: 30, form: { name } });
  fits(t, saved.json, { name, screen_name: 'other' });
});

t.test("an application's lists are apart from the built-in ones", async (t) => {
  const edit = (action, id) =>
    stack.post(`/1.1/idlists/followers/${action}.json`, {
      as: 'service',
      form: { owner_id: 1, id },
    });
  fits(t, (await edit('add', '7,8,9,8')).json, { added: 3, total_count: 3 });
  fits(t, (await edit('remove', '8,5')).json, { removed: 1, total_count: 2 });
  const options = { as: 'service', query: { owner_id: 1, order: 'asc', count: 1 } };
  t.strictSame(await allIds(stack, '/1.1/idlists/followers/ids.json', options), ['7', '9']);
  t.strictSame(await followersOf(stack, 1), ['4', '3', '2']);
  t.strictSame(refusal(await stack.get('/1.1/idlists/F/ids.json', options)), [400, 44]);
});

t.test('the service gives 304 and HEAD as the module does', async (t) => {
  const path = '/1.1/followers/ids.json?user_id=1';
  const hit = await whenWarm(stack, path);
  const headers = { 'if-none-match': `"x", W/${hit.headers.etag}`, 'cache-control': 'no-cache' };
  t.equal((await stack.direct.get(path, { headers })).status, 304);
  fits(t, await stack.direct.head(path), {
    text: /^$/,
    headers: { 'content-length': String(hit.text.length), 'cache-control': 'no-cache' },
  });
  await follow(stack, 5, 1);
  t.equal((await stack.get(path, { headers })).status, 200);
});
