import t from 'tap';
import { contains, fits } from '../harness/assert.js';
import { seededRandom } from '../harness/random.js';
import { ModelList, range } from './model.js';
import { HANDED_OVER, startRig } from './rig.js';

const rig = await startRig(t);
const small = await rig.store(new ModelList(7, [50, 10, 90, 20]));

t.test('a page and its headers', async (t) => {
  const path = '/1.1/followers/ids.json?user_id=7&count=2';
  const reply = await rig.http.get(path);
  fits(t, reply.json, { ids: [20, 90], previous_cursor: 0, total_count: 4 });
  fits(t, reply.headers, {
    'cache-control': 'no-cache',
    'content-type': 'application/json; charset=utf-8',
    'x-skein-cache': 'hit',
  });
  const next = await rig.http.get(`${path}&cursor=${reply.json.next_cursor}`);
  fits(t, next.json, { ids: [10, 50], next_cursor: 0 });

  const head = await rig.http.head(path);
  fits(t, head.headers, { etag: reply.headers.etag, 'content-length': `${reply.text.length}` });
  const xml = await rig.http.get('/followers/ids/7.xml?user_id=8&count=1');
  t.equal(xml.headers['content-type'], 'application/xml; charset=utf-8');
  contains(t, xml.text, '<ids><id>20</id></ids>');
});

t.test('If-None-Match', async (t) => {
  const { path, etag } = small.page();
  const cases = [
    [etag, 304],
    [`W/${etag}`, 304],
    [`"a,b" ,\tW/"c", ${etag}`, 304],
    ['*', 304],
    ['"other"', 200],
    [etag.slice(0, -1), HANDED_OVER],
  ];
  for (const [tags, status] of cases) {
    const reply = await rig.http.get(path, { headers: { 'if-none-match': tags } });
    t.equal(reply.status, status, tags);
    if (status === 304) fits(t, reply.headers, { etag, 'cache-control': 'no-cache' });
  }
});

t.test('what it hands over arrives untouched', async (t) => {
  const url = '/1.1/followers/ids.json?user_id=7';
  const requests = [
    { method: 'POST', url, body: 'a=1' },
    { method: 'GET', url, body: 'count=1' },
    { method: 'GET', url: '/1.1//followers/./ids.json?user_id=7', body: '' },
    { method: 'GET', url: '/1.1/followers/id%73.json?user_id=7', body: '' },
    { method: 'GET', url: `${url}8&x=%20`, body: '' },
  ];
  for (const request of requests) {
    const reply = await rig.http.request(request.method, request.url, { body: request.body });
    t.strictSame(reply.json, request);
  }
});

t.test('random pages are exact, both rendered afresh and sliced from kept text', async (t) => {
  const random = seededRandom('module pages');
  const ids = (length, density) =>
    range(length).map((n) => (random.chance(density) ? random.pick([random.id(), n]) : undefined));
  const lists = [
    new ModelList(1, ids(6000, 1), 'likes'),
    new ModelList(2, ids(1022, 1), 'likes'),
    new ModelList(3, ids(9000, 0.05), 'likes'),
    new ModelList(4, [...ids(700, 1), ...ids(3000, 0), ...ids(700, 0.9)], 'likes'),
    new ModelList(5, ids(1500, 1), 'G'),
  ];
  for (const list of lists) await rig.store(list);
  const answers = new Set();
  for (let i = 0; i < 1200; i++) {
    const list = random.pick(lists);
    const reach = list.summary.next + 5;
    const page = list.page({
      cursor: random.pick([-1, random.between(-reach, reach), random.between(0, reach)]),
      count: random.pick([1, 20, 200, 512, 5000, random.between(1, 5000)]),
      oldestFirst: list.key.kind === 'likes' && random.chance(0.5),
      style: random.pick(['numbers', 'strings', 'xml']),
    });
    answers.add(await rig.read(page, { as: 'service' }));
  }
  t.strictSame([...answers].sort(), ['hit', 'local']);
});

t.test('a placeholder, a missing block or too many empty ones is a miss', async (t) => {
  const list = new ModelList(20, range(1100));
  const [[, oldest], ...rest] = list.values();
  for (const [key, bytes] of rest) await rig.set(key, bytes);
  t.equal(await rig.read(list.page({ count: 100 })), 'hit');
  t.equal(await rig.read(list.page()), 'service');
  await rig.set({ ...list.key, block: 0 }, Buffer.from('?'));
  t.equal(await rig.read(list.page()), 'service');
  await rig.set({ ...list.key, block: 0 }, oldest);
  t.equal(await rig.read(list.page()), 'hit');

  const hollow = await rig.store(new ModelList(21, [1, ...Array(66 * 512).fill(undefined), 2]));
  t.equal(await rig.read(hollow.page({ count: 1 })), 'hit');
  t.equal(await rig.read(hollow.page({ count: 2 })), 'service');
});
