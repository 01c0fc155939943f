import t from 'tap';
import { renderNginxConfig } from '../../../dist/api/nginx/render.js';
import { settingsSchema } from '../../../dist/base/settings/schema.js';
import { fits } from '../../harness/assert.js';
import { startStack, until } from '../../harness/stack.js';

const APP = 'https://an-application-with-a-rather-long-name.apps.example.org:8443';
const stack = await startStack(t, { set: { 'cors.origins': `${APP},http://[::1]:3000` } });
const PAGE = '/1.1/followers/ids.json?user_id=1';
const headers = { origin: APP };
const preflight = { headers: { ...headers, 'access-control-request-method': 'POST' } };

// Node joins a repeated header with commas, so equality also shows that each comes once.
function allows(t, reply, status) {
  t.equal(reply.status, status);
  fits(t, reply.headers, {
    'access-control-allow-origin': APP,
    'access-control-expose-headers':
      'ETag, X-Skein-Cache, Retry-After, Link, Location, Preference-Applied',
    vary: /^Origin(, Authorization, X-Skein-User)?$/,
  });
}

await until(async () => /hit|local/.test((await stack.get(PAGE)).headers['x-skein-cache']));

for (const [name, client] of Object.entries({ nginx: stack.http, service: stack.direct })) {
  t.test(`at the port of ${name}`, async (t) => {
    const page = await client.get(PAGE, { headers });
    allows(t, page, 200);
    const unchanged = { headers: { ...headers, 'if-none-match': page.headers.etag } };
    allows(t, await client.get(PAGE, unchanged), 304);
    allows(t, await client.get(`${PAGE}&count=many`, { headers }), 400);
    allows(t, await client.get('/1.1/users/show.json?user_id=1', { headers }), 200);
    allows(t, await client.get('/1.1/statuses/home_timeline/stream', { headers }), 401);
    allows(t, await client.get('/hub', { headers }), 405);

    for (const path of [PAGE, '/1.1/statuses/update.json', '/1.1/statuses/home_timeline/stream']) {
      const reply = await client.request('OPTIONS', path, preflight);
      allows(t, reply, 204);
      t.equal(reply.headers['access-control-allow-methods'], 'GET, HEAD, POST');
      t.match(
        reply.headers['access-control-allow-headers'],
        /Authorization.*Idempotency-Key.*Prefer/,
      );
    }

    const allowedFor = async (origin) =>
      (await client.get(PAGE, { headers: { origin } })).headers['access-control-allow-origin'];
    t.equal(await allowedFor('http://[::1]:3000'), 'http://[::1]:3000');
    for (const origin of ['null', '*', `${APP}0`, `x${APP}`, APP.replace('.', 'x')]) {
      t.equal(await allowedFor(origin), undefined, origin);
    }
    t.equal((await client.get(PAGE)).headers.vary, 'Origin, Authorization, X-Skein-User');
  });
}

t.test("nginx's own errors, and preflights without the service", async (t) => {
  const tooLarge = { ...headers, 'content-length': 2 ** 20 + 1, connection: 'close' };
  allows(t, await stack.post('/1.1/statuses/update.json', { headers: tooLarge }), 413);

  stack.freeze('control');
  try {
    allows(t, await stack.http.request('OPTIONS', PAGE, preflight), 204);
    allows(t, await stack.get('/followers/ids/somebody.xml', { headers }), 503);
  } finally {
    stack.thaw('control');
  }
});

t.test('what is no origin never reaches the configuration', async (t) => {
  const { settings } = stack;
  const faulty = ['https://a" 1; include x; "', 'https://a\n', 'https://$host', 'https://a/'];
  for (const origin of [...faulty, 'a.example', 'https://A.example', 'https://a.example:443']) {
    const changed = { ...settings, cors: { origins: [origin] } };
    fits(t, settingsSchema.safeParse(changed).error.issues, [{ path: ['cors', 'origins', 0] }]);
    t.throws(() => renderNginxConfig(changed, settings.nginx), /cors\.origins/);
  }
});
