import t from 'tap';
import { fits } from '../../harness/assert.js';
import { startStack, until } from '../../harness/stack.js';

const BURST = 5;
const set = { 'rateLimit.perSecond': 1, 'rateLimit.burst': BURST, 'cors.origins': '*' };
const stack = await startStack(t, { set });
const PAGE = '/1.1/followers/ids.json?user_id=1';

/** Sends until a refusal. The allowance grows by one a second, which a slow machine may see. */
async function exhaust(t, path, options) {
  const start = performance.now();
  const served = [];
  let reply;
  while ((reply = await stack.get(path, options)).status !== 429 && served.length < 200) {
    served.push(reply);
  }
  const earned = Math.ceil((performance.now() - start) / 1000);
  t.ok(served.length > BURST && served.length <= BURST + 1 + earned, `${served.length} served`);
  return { served, refusal: reply };
}

const refusalOf = (path, options) =>
  until(async () => {
    const reply = await stack.get(path, options);
    return reply.status === 429 && reply;
  });

t.test("a user is refused in the API's shape, and others are not", async (t) => {
  const { refusal } = await exhaust(t, PAGE, { as: 1 });
  fits(t, refusal, { status: 429, json: { errors: [{ code: 88 }] } });
  fits(t, refusal.headers, { 'retry-after': '1', 'access-control-allow-origin': '*' });
  const xml = await refusalOf('/followers/ids/1.xml', { as: 1 });
  t.match(xml.text, /^<errors><error code="88">[^<]+<\/error><\/errors>$/);
  t.equal(xml.headers['content-type'], 'application/xml; charset=utf-8');
  t.equal((await stack.get(PAGE, { as: 2 })).status, 200);
});

t.test('a request that is handed over counts once', async (t) => {
  const { served } = await exhaust(t, '/1.1/followers/ids.json?user_id=%31', { as: 3 });
  t.strictSame([...new Set(served.map(({ headers }) => headers['x-skein-cache']))], ['miss']);
});

t.test("the service's own routes are limited too", async (t) => {
  await exhaust(t, '/1.1/users/show.json?user_id=1', { as: 4 });
});

t.test('a service token counts as its user, or else as its address', async (t) => {
  await refusalOf(PAGE, { as: 'service' });
  t.ok(await refusalOf(PAGE, { token: 'not.a.token' }));
  await exhaust(t, PAGE, { as: 'service', headers: { 'x-skein-user': '5' } });
});

t.test('preflights are free, and an EventSource is told to retry', async (t) => {
  const headers = { origin: 'https://a.example', 'access-control-request-method': 'GET' };
  await refusalOf(PAGE);
  for (let i = 0; i < 3 * BURST; i++) {
    t.equal((await stack.http.request('OPTIONS', PAGE, { headers })).status, 204);
  }
  const stream = '/1.1/statuses/home_timeline/stream';
  fits(t, await refusalOf(stream), { json: { errors: [{ code: 88 }] } });
  const accept = { headers: { accept: 'text/event-stream' } };
  t.ok(await until(async () => (await stack.get(stream, accept)).text === 'retry: 1000\n\n'));
});
