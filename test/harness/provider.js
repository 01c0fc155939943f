// An identity provider on loopback: a JWKS at a URL, and tokens signed by jose.
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { SignJWT } from 'jose';

const SHAPES = { RS256: ['rsa', { modulusLength: 2048 }], ES256: ['ec', { namedCurve: 'P-256' }] };

let keysMade = 0;

/** {alg, kid, publicKey, privateKey, jwk, pem}, which no provider has published yet. */
export function makeKey(alg, shape = SHAPES[alg]) {
  const { publicKey, privateKey } = generateKeyPairSync(...shape);
  const kid = `key-${++keysMade}`;
  const jwk = { ...publicKey.export({ format: 'jwk' }), kid, alg, use: 'sig' };
  const pem = publicKey.export({ type: 'spki', format: 'pem' });
  return { alg, kid, publicKey, privateKey, jwk, pem };
}

/**
 * Starts with one key of each algorithm, and stops at teardown. Give its `settings` to a stack:
 *
 *     const provider = await startProvider(t);
 *     const stack = await startStack(t, { set: provider.settings });
 *     await stack.get(path, { token: await provider.token(7) });
 */
export async function startProvider(t, { algorithms = ['RS256', 'ES256'] } = {}) {
  const provider = new TestProvider(algorithms.map((alg) => makeKey(alg)));
  const server = createServer((request, response) => {
    provider.fetches++;
    if (provider.down) request.socket.destroy();
    else provider.serve(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => server.close().closeAllConnections());
  provider.url = `http://127.0.0.1:${server.address().port}/.well-known/jwks.json`;
  return provider;
}

class TestProvider {
  issuer = 'https://id.example.org/';
  audience = 'https://api.example.org';
  /** Requests so far, answered or not. */
  fetches = 0;
  /** While set, it cuts every connection. */
  down = false;

  /** `keys` are the published ones. */
  constructor(keys) {
    this.keys = keys;
  }

  get settings() {
    return { 'auth.jwksUrl': this.url, 'auth.issuer': this.issuer, 'auth.audience': this.audience };
  }

  get jwks() {
    return JSON.stringify({ keys: this.keys.map(({ jwk }) => jwk) });
  }

  /** A test may replace it. */
  serve = (_request, response) =>
    response.setHeader('content-type', 'application/json').end(this.jwks);

  addKey(alg) {
    this.keys.push(makeKey(alg));
    return this.keys.at(-1);
  }

  removeKey(key) {
    this.keys = this.keys.filter((each) => each !== key);
  }

  /** Good for an hour. A claim or a header that is given as undefined is left out. */
  token(user, { key = this.keys[0], claims, header } = {}) {
    const iat = Math.floor(Date.now() / 1000);
    const usual = { iss: this.issuer, sub: String(user), aud: this.audience, iat, exp: iat + 3600 };
    return new SignJWT({ ...usual, ...claims })
      .setProtectedHeader({ alg: key.alg, typ: 'JWT', kid: key.kid, ...header })
      .sign(key.privateKey);
  }
}
