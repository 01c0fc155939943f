// An identity provider's tokens, through nginx and straight to the service.
import { sign } from 'node:crypto';
import t from 'tap';
import { exchange } from '../../dist/cli/stack/ports.js';
import { Listener } from '../delivery/stream/listener.js';
import { contains, fits, lacks } from '../harness/assert.js';
import { mintToken } from '../harness/http.js';
import { startSecondService } from '../harness/more-processes.js';
import { makeKey, startProvider } from '../harness/provider.js';
import { startStack, until } from '../harness/stack.js';

const PAGE = '/1.1/followers/ids.json?user_id=7';
const CLAIM = 'https://example.org/uid';

const provider = await startProvider(t);
const [rsa, ec] = provider.keys;
const stack = await startStack(t, {
  set: { ...provider.settings, reads: 'owner', 'auth.userClaim': CLAIM, 'auth.refreshSeconds': 1 },
});

const tokenOf = (key, claims, header) =>
  provider.token('auth0|12ab', { key, claims: { [CLAIM]: '7', ...claims }, header });

/** For what no library would sign. */
function forge(key, claims, header = `"alg":"${key.alg}","kid":"${key.kid}"`, dsaEncoding) {
  const text = [header, claims].map((json) => Buffer.from(`{${json}}`).toString('base64url'));
  const signer = { key: key.privateKey, dsaEncoding: dsaEncoding ?? 'ieee-p1363' };
  return [...text, sign('sha256', Buffer.from(text.join('.')), signer).toString('base64url')].join(
    '.',
  );
}

const now = Math.floor(Date.now() / 1000);
const issued = `"iss":"${provider.issuer}","aud":"${provider.audience}","exp":${now + 3600}`;
const usual = `${issued},"${CLAIM}":"7"`;

/** 'module' if the module answered, else the status. The service must answer the same. */
async function outcome(token, options) {
  const through = await stack.get(PAGE, { token, ...options });
  const direct = await stack.direct.get(PAGE, { token, ...options });
  if (through.text !== direct.text) return `nginx: ${through.text}, service: ${direct.text}`;
  return /hit|local/.test(through.headers['x-skein-cache']) ? 'module' : direct.status;
}

const becomes = (token, wanted) =>
  until(async () => (await outcome(token)) === wanted, `the outcome ${wanted}`);

async function expectAll(t, wanted, tokens) {
  for (const [name, token] of Object.entries(tokens)) {
    t.strictSame([await outcome(await token), await outcome(await token)], [wanted, wanted], name);
  }
}

async function keysCheck() {
  const { json } = await stack.admin.get('/admin/doctor');
  return json.checks.find(({ name }) => name === 'provider-keys');
}

await stack.post('/1.1/friendships/create.json?user_id=7', {
  as: 'service',
  headers: { 'x-skein-user': '1' },
});
await becomes(await tokenOf(rsa), 'module');

for (const [key, other] of [
  [rsa, ec],
  [ec, rsa],
]) {
  const named = `"alg":"${key.alg}","kid":"${key.kid}"`;

  t.test(`${key.alg} tokens that the module takes`, (t) =>
    expectAll(t, 'module', {
      plain: tokenOf(key),
      'no kid': tokenOf(key, {}, { kid: undefined }),
      'several audiences': tokenOf(key, { aud: ['other', provider.audience] }),
      long: tokenOf(key, { name: 'Zoë 🧶', groups: Array(150).fill('a group') }),
      'escaped slashes': forge(key, usual.replaceAll('/', '\\/')),
      'an escaped user': forge(key, `${issued},"${CLAIM}":"\\u0037"`),
    }),
  );

  t.test(`${key.alg} tokens that it leaves to the service`, (t) =>
    expectAll(t, 200, {
      'over 4 KiB': tokenOf(key, { pad: 'x'.repeat(4000) }),
      'a repeated user': forge(key, `"${CLAIM}":"8",${usual}`),
      'an escaped name': forge(key, usual.replace('"iss"', '"\\u0069ss"')),
    }),
  );

  t.test(`${key.alg} tokens that both refuse`, async (t) => {
    const [header, claims, signature] = (await tokenOf(key)).split('.');
    const [, ofUser8] = (await tokenOf(key, { [CLAIM]: '8' })).split('.');
    t.equal(await outcome(`${header}.${claims}.${signature}`), 'module');
    await expectAll(t, 401, {
      ...Object.fromEntries(
        ['iss', 'aud', 'exp', CLAIM].map((name) => [
          `no ${name}`,
          tokenOf(key, { [name]: undefined }),
        ]),
      ),
      'another issuer': tokenOf(key, { iss: provider.issuer.slice(0, -1) }),
      'a list of issuers': forge(key, usual.replace(`"${provider.issuer}"`, '[$&]')),
      'another audience': tokenOf(key, { aud: 'skein' }),
      expired: tokenOf(key, { exp: now - 1 }),
      'exp in milliseconds': tokenOf(key, { exp: now * 1000 }),
      'not yet valid': tokenOf(key, { nbf: now + 3000 }),
      'a user that is a number': tokenOf(key, { [CLAIM]: 7 }),
      'a user that is no id': tokenOf(key, { [CLAIM]: '7\0' }),
      'a later user, behind escapes': forge(key, `${usual},"${CLAIM.replaceAll('/', '\\/')}":""`),
      'the user in sub': tokenOf(key, { [CLAIM]: undefined, sub: '7' }),
      'a service': tokenOf(key, { [CLAIM]: undefined, scope: 'service' }),
      'an unknown kid': tokenOf(key, {}, { kid: `${key.kid}0` }),
      'an empty kid': tokenOf(key, {}, { kid: '' }),
      'a kid that is null': forge(key, usual, `"alg":"${key.alg}","kid":null`),
      "the other key's kid": tokenOf(key, {}, { kid: other.kid }),
      "the other key's algorithm": forge(key, usual, named.replace(key.alg, other.alg)),
      'alg none': forge(key, usual, named.replace(key.alg, 'none')),
      'HS256 over the public key': mintToken(key.pem, 7),
      'a key that the token brings': forge(
        makeKey('ES256'),
        usual,
        `"alg":"ES256","jwk":${JSON.stringify(key.jwk)}`,
      ),
      crit: forge(key, usual, `${named},"crit":["b64"],"b64":true`),
      "a remembered token's signature": `${header}.${ofUser8}.${signature}`,
      'a short signature': `${header}.${claims}.${signature.slice(0, -2)}`,
      ...(key === ec && { 'a signature as DER': forge(key, usual, named, 'der') }),
    });
  });
}

t.test('it is a user, whatever its scope, and HS256 works beside it', async (t) => {
  const token = await tokenOf(rsa, { [CLAIM]: '8', scope: 'service' });
  t.equal(await outcome(token), 403);
  t.equal(await outcome(token, { headers: { 'x-skein-user': '7' } }), 403);
  await expectAll(t, 'module', {
    user: stack.token(7, { iss: 'another', [CLAIM]: '8' }),
    service: stack.token('service'),
  });
});

t.test('a refusal names the cause', async (t) => {
  for (const [claims, text] of [
    [{ iss: 'x' }, /iss.*auth\.issuer/],
    [{ aud: 'x' }, /aud.*auth\.audience/],
    [{ [CLAIM]: 7 }, /example\.org\/uid.*an id as a string/],
  ]) {
    fits(t, await stack.get(PAGE, { token: await tokenOf(ec, claims) }), { status: 401, text });
  }
});

t.test('a key comes and goes with no restart, and takes its streams with it', async (t) => {
  const key = provider.addKey('ES256');
  const [token, lasting] = [await tokenOf(key), await tokenOf(ec)];
  await becomes(token, 'module');
  const [ended, open] = await Promise.all(
    [token, lasting].map((each) =>
      Object.assign(new Listener(stack.http, 7), { token: each }).connect(),
    ),
  );
  provider.removeKey(key);
  await becomes(token, 401);
  await until(() => ended.closed, 'the stream to end');
  t.strictSame([open.closed, await outcome(lasting)], [false, 'module']);
  open.drop();
});

t.test('the module hears of a removed key while the database is away', async (t) => {
  const key = provider.addKey('ES256');
  await becomes(await tokenOf(key), 'module');
  const ask = (version) => exchange(stack.settings.trust, `get skein:keys/${version}\r\n`);
  const kid = ` ${Buffer.from(key.kid).toString('base64url')}\n`;
  const before = await ask(0);
  const [, version] = /^keys (\d+)$/m.exec(before);
  contains(t, before, kid);
  contains(t, await ask(version), `\r\nkeys ${version}\n\r\nEND`, 'keys are sent only once');

  stack.freeze('mysql');
  try {
    provider.removeKey(key);
    lacks(t, await until(async () => /issuer.*/s.exec(await ask(version))?.[0], 'new keys'), kid);
  } finally {
    stack.thaw('mysql');
  }
});

t.test(
  'known keys outlast an outage and a restart, and reach a process that cannot fetch',
  async (t) => {
    const gone = provider.addKey('ES256');
    const [token, ofGone] = [await tokenOf(rsa), await tokenOf(gone)];
    await becomes(ofGone, 'module');
    fits(t, await keysCheck(), { status: 'ok', detail: /auth\.jwksUrl.*3$/ });
    const stored = async () => String((await stack.sql('SELECT body FROM provider_keys'))[0].body);
    await until(async () => (await stored()) === provider.jwks, 'the keys to be stored');

    provider.down = true;
    fits(t, await keysCheck(), { status: 'failed', detail: /auth\.jwksUrl: .*still in use: 3/ });
    t.equal(await outcome(token), 'module');
    const second = await startSecondService(t, stack);
    const atSecond = async (each) => (await second.http.get(PAGE, { token: each })).status;
    t.strictSame([await atSecond(token), await atSecond(ofGone)], [200, 200]);

    // As if a third process had got through.
    provider.removeKey(gone);
    await stack.sql('UPDATE provider_keys SET body = ?, asked_ms = ?', [provider.jwks, Date.now()]);
    await becomes(ofGone, 401);
    await until(async () => (await atSecond(ofGone)) === 401, 'the second service to drop the key');
    t.strictSame([await outcome(token), await atSecond(token)], ['module', 200]);
  },
);
