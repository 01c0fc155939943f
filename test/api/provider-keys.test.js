// Where an identity provider's keys come from, which of them count, and how often they are read.
import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { pino } from 'pino';
import t from 'tap';
import { TokenVerifier } from '../../dist/api/http/tokens.js';
import { nearbyLookup } from '../../dist/base/outbound/nearby.js';
import { assign, resolveSettings } from '../../dist/base/settings/load.js';
import { parseJwks, parseKeyFile } from '../../dist/store/provider/key-set.js';
import { Provider } from '../../dist/store/provider/provider.js';
import { keySourceOf } from '../../dist/store/provider/sources.js';
import { failsWith, fits } from '../harness/assert.js';
import { makeKey, startProvider } from '../harness/provider.js';
import { scratchDirectory } from '../harness/scratch.js';
import { until } from '../harness/until.js';

const SECRETS = { secret: 'x'.repeat(16), 'admin.token': 'x'.repeat(16) };
const settingsWith = (values) => resolveSettings(assign({ ...SECRETS, ...values }, 'test'));

/** A service's means of checking tokens, with no database. `status` is 200 for a good token. */
function wire(t, values) {
  const settings = settingsWith(values);
  const keys = new Provider(
    settings.auth,
    keySourceOf(settings.auth),
    undefined,
    pino({ level: 'silent' }),
  );
  t.teardown(() => keys.stop());
  const verifier = new TokenVerifier(settings, keys);
  const status = async (token) =>
    verifier.verify(await token).then(
      () => 200,
      (error) => error.status ?? error,
    );
  return { keys, status };
}

const startSmall = (t) => startProvider(t, { algorithms: ['ES256'] });
const rsa = makeKey('RS256');

t.test('settings', async (t) => {
  const named = { 'auth.issuer': 'i', 'auth.audience': 'a' };
  const withUrl = (url) => () => settingsWith({ ...named, 'auth.jwksUrl': url });
  for (const host of [
    '127.0.0.1:1',
    '[::1]',
    '10.1.2.3',
    '192.168.0.1',
    '[fd00::1]',
    'keycloak:8080',
  ]) {
    t.doesNotThrow(withUrl(`http://${host}/keys?p=a@b`), host);
  }
  t.doesNotThrow(withUrl('https://10.1.2.3/keys'));
  for (const host of ['203.0.113.1', '[2001:db8::1]', '169.254.0.1', '0xcb007101']) {
    t.throws(withUrl(`http://${host}/`), /auth\.jwksUrl: plain http is for loopback and private/);
  }
  for (const url of ['file:///keys', 'keys.json', 'https://a:b@example.org/', 'http://[/']) {
    t.throws(withUrl(url), /auth\.jwksUrl: expected an http or https URL/);
  }
  const file = { 'auth.publicKeyFile': 'key.pem' };
  t.throws(() => settingsWith(file), /auth\.issuer is required.*\nauth\.audience is required/);
  t.throws(() => settingsWith({ ...named, ...file, 'auth.jwksUrl': 'https://a/' }), /not both/);
});

t.test('plain http goes only to the nearby addresses of a name', async (t) => {
  const lookUp = (...addresses) => {
    const found = addresses.map((address) => ({ address, family: 4 }));
    const lookup = nearbyLookup((_name, _options, callback) => callback(null, found));
    return promisify(lookup)('id.example', { all: true });
  };
  t.strictSame(await lookUp('203.0.113.1', '10.0.0.1'), [{ address: '10.0.0.1', family: 4 }]);
  await failsWith(t, lookUp('203.0.113.1'), { message: /id\.example is 203\.0\.113\.1: plain/ });

  const provider = await startSmall(t);
  const byName = { 'auth.jwksUrl': provider.url.replace('127.0.0.1', 'localhost') };
  const { keys, status } = wire(t, { ...provider.settings, ...byName });
  await keys.join();
  t.equal(await status(provider.token(1)), 200);
});

t.test('keys that will not do are left out, each with its cause', async (t) => {
  const { jwk, privateKey } = rsa;
  const unfit = [
    [makeKey('RS256', ['rsa', { modulusLength: 1024 }]).jwk, /1024 bits/],
    [makeKey('ES256', ['ec', { namedCurve: 'secp256k1' }]).jwk, /secp256k1/],
    [makeKey('EdDSA', ['ed25519']).jwk, /ed25519/],
    [{ ...jwk, e: 'AQ' }, /exponent/],
    [{ ...jwk, use: 'enc' }, /not for signatures/],
    [{ ...jwk, key_ops: ['encrypt'] }, /not for signatures/],
    [{ ...jwk, alg: 'PS256' }, /"alg" is not RS256/],
    [{ ...jwk, kid: 'k'.repeat(256) }, /kid/],
    [privateKey.export({ format: 'jwk' }), /private/],
    [{ kty: 'oct', k: 'c2VjcmV0' }, /oct/],
    [null, /no JWK/],
  ];
  const bare = { kty: 'RSA', n: jwk.n, e: jwk.e, key_ops: ['verify'] };
  const set = parseJwks(JSON.stringify({ keys: [...unfit.map(([each]) => each), bare] }));
  fits(
    t,
    set.skipped,
    unfit.map(([, cause]) => cause),
  );
  fits(t, [...set.keys.values()], [{ algorithm: 'RS256', kid: '' }]);

  const many = Array.from({ length: 70 }, (_, kid) => ({ ...jwk, kid: String(kid) }));
  t.equal(parseJwks(JSON.stringify({ keys: many })).keys.size, 64);
});

t.test('a new kid is fetched at once, and a flood of strange ones causes no more', async (t) => {
  const provider = await startSmall(t);
  const { keys, status } = wire(t, provider.settings);
  keys.start();
  await until(() => keys.keys, 'the first fetch');
  const [old] = provider.keys;
  const [known, forged] = [
    provider.token(1),
    provider.token(1, { key: { ...makeKey('ES256'), kid: old.kid } }),
  ];
  t.strictSame([await status(known), await status(forged), provider.fetches], [200, 401, 1]);

  const key = provider.addKey('ES256');
  provider.removeKey(old);
  const fresh = await Promise.all([1, 2, 3].map((user) => status(provider.token(user, { key }))));
  t.strictSame([fresh, await status(known), provider.fetches], [[200, 200, 200], 401, 2]);
  for (let kid = 0; kid < 20; kid++) await status(provider.token(1, { header: { kid: `${kid}` } }));
  t.equal(provider.fetches, 2);
});

t.test('only a key set replaces a key set', async (t) => {
  const provider = await startSmall(t);
  const { keys, status } = wire(t, provider.settings);
  const token = await provider.token(1);
  provider.down = true;
  t.equal(await status(token), 503, 'with no keys yet, the token is not at fault');
  provider.down = false;
  fits(t, await keys.examine(), { keys: 1, fault: undefined });

  for (const [answer, fault] of [
    [(response) => response.writeHead(500).end('{"keys":[]}'), /answered 500/],
    [(response) => response.writeHead(302, { location: '/b' }).end(), /302, for \/b/],
    [(response) => response.end('<html>'), /no JWKS/],
    [(response) => response.end('{"keys":{}}'), /no JWKS/],
    [(response) => response.end(`{"keys":[]}${' '.repeat(300_000)}`), /larger than/],
    [(response) => response.write('{"keys":[]}', () => response.destroy()), /aborted/],
  ]) {
    provider.serve = (_request, response) => answer(response);
    fits(t, [await keys.examine(), await status(token)], [{ keys: 1, fault }, 200]);
  }
  provider.serve = (_request, response) => response.end('{"keys":[]}');
  fits(t, [await keys.examine(), await status(token)], [{ keys: 0, fault: /no key for/ }, 401]);
});

t.test('a silent provider holds up no known key, and no stop', async (t) => {
  const provider = await startSmall(t);
  const { keys, status } = wire(t, provider.settings);
  await keys.examine();
  provider.serve = () => {};
  const strange = status(provider.token(1, { header: { kid: 'strange' } }));
  await until(() => provider.fetches === 2, 'the fetch');
  t.equal(await Promise.race([strange, status(provider.token(1))]), 200);
  await keys.stop();
  t.equal(await strange, 401);
});

t.test('a key file', async (t) => {
  const provider = await startSmall(t);
  const [ec] = provider.keys;
  const file = join(scratchDirectory(), 'keys');
  const put = (text) => (writeFileSync(`${file}.new`, text), renameSync(`${file}.new`, file));
  const { 'auth.jwksUrl': _url, ...named } = provider.settings;
  const { keys, status } = wire(t, { ...named, 'auth.publicKeyFile': file });

  await failsWith(t, keys.join(), { message: /^auth\.publicKeyFile: ENOENT/ });
  put(rsa.privateKey.export({ type: 'pkcs8', format: 'pem' }));
  await failsWith(t, keys.join(), { message: /no key for RS256.*it is a private key/ });
  put('a secret');
  await failsWith(t, keys.join(), { message: /neither PEM nor JSON/ });

  const pkcs1 = rsa.publicKey.export({ type: 'pkcs1', format: 'pem' });
  for (const text of [provider.jwks, `\ufeff${JSON.stringify(ec.jwk)}`, pkcs1]) {
    t.equal(parseKeyFile(text).keys.size, 1);
  }

  put(`# Ours\r\n${rsa.pem}${ec.pem}`.replaceAll('\n', '\r\n'));
  keys.start();
  await keys.join();
  const [ofRsa, ofEc] = [rsa, ec].map((key) => provider.token(1, { key }));
  t.strictSame([await status(ofRsa), await status(ofEc)], [200, 200]);
  put(ec.pem);
  await until(async () => (await status(ofRsa)) === 401, 'the file to be read again');
  rmSync(file);
  fits(t, [await keys.examine(), await status(ofEc)], [{ fault: /ENOENT/ }, 200]);
});
