// Through nginx or straight from the control service, a request gets the same answer.
import { createHmac } from 'node:crypto';
import { SignJWT } from 'jose';
import t from 'tap';
import { addon } from '../../dist/base/addon.js';
import { exchange } from '../../dist/cli/stack/ports.js';
import { contains, fits } from '../harness/assert.js';
import { mintToken } from '../harness/http.js';
import { startStack, until } from '../harness/stack.js';

const stack = await startStack(t, { set: { reads: 'owner' } });
const PAGE = '/1.1/followers/ids.json?user_id=7';
const byModule = ({ headers }) => ['hit', 'local', 'stale'].includes(headers['x-skein-cache']);

const follow = (source_id, target_id) => ({ action: 'create', source_id, target_id });
await stack.post('/1.1/friendships/batch.json', {
  as: 'service',
  json: { changes: [follow(1, 7), follow(2, 7), follow(2n ** 63n - 1n, 7), follow(7, 8)] },
});
await stack.post('/1.1/idlists/likes/add.json?owner_id=7&id=4,5,6', { as: 'service' });
for (const path of [PAGE, '/friends/ids/7.json', '/1.1/idlists/likes/ids.json?owner_id=7']) {
  await until(async () => byModule(await stack.get(path, { as: 'service' })), `${path} to be warm`);
}

const gist = ({ status, text, headers }) => ({
  status,
  text,
  etag: headers.etag,
  type: headers['content-type'],
  cacheControl: headers['cache-control'],
  vary: headers.vary,
});

/** Returns 'module' if the module answered, else the service's status. */
async function agreed(t, path, options, label = path) {
  const [through, direct] = [await stack.get(path, options), await stack.direct.get(path, options)];
  t.strictSame(gist(through), gist(direct), label);
  return byModule(through) ? 'module' : direct.status;
}

const words = (text) => text.trim().split(/\s+/);

t.test('routes and queries that the module answers', async (t) => {
  const paths = words(`
    /followers/ids.xml /1.1/friends/ids.json /friends/ids.xml?stringify_ids=1
    /followers/ids/7.json /1.1/followers/ids/007.xml?user_id=8 /1.1/friends/ids/7.json?
    /followers/ids/7.json?user_id=x
    /1.1/idlists/likes/ids.xml?owner_id=7 /1.1/idlists/likes/ids.json?owner_id=7&order=asc&count=2
  `);
  const queries = words(`
    count=1 count=01 count=5001 count=9223372036854775807 cursor=0 cursor=-0 cursor=-1 cursor=1
    cursor=3 cursor=-3 cursor=9223372036854775807 cursor=-9223372036854775807 order=asc
    stringify_ids=True stringify_ids=t stringify_ids=f stringify_ids=0 && =1 x x=%zz x=1&x=2
    Count=1 count;=1 x=1;count=1 owner_id=3 ?count=1 since_id=x max_id=1 include_rts=no
    screen_name=a
  `);
  for (const path of [...paths, ...queries.map((query) => `${PAGE}&${query}`)]) {
    const options = { as: 'service', headers: { 'x-skein-user': '7' } };
    t.equal(await agreed(t, path, options), 'module');
  }
});

t.test('routes and queries that it leaves to the service', async (t) => {
  const paths = words(`
    /1.1//followers/ids.json /1.1/followers/./ids.json /1.1/x/../followers/ids.json
    /1.1/followers/id%73.json /1.1/followers/ids.json/ /1.1/followers/ids.JSON /1.1/followers/ids
    /followers/ids/%37.json /followers/ids/7.7.json /followers/ids/nobody.json /followers/ids/.json
    /followers/ids/9223372036854775808.json /followers/idsx.json
    /1.1/idlists/F/ids.json?owner_id=7 /1.1/idlists/likes/ids.json?user_id=7
    /1.1/idlists/likes/ids.json?owner_id=7&order=up /1.1/followers/ids.json?user_id=
    /1.1/followers/ids.json?user_id=00000000000000000007 /1.1/followers/ids.json?user_id=-7
  `);
  const queries = words(`
    user_id=7 count=0 count= count count=-1 count=+1 count=1.0 count=%31 %63ount=1 count[]=1
    count=1&count=1 count=99999999999999999999 cursor= cursor=- cursor=--1 cursor=1e3
    cursor=9223372036854775808 cursor=-9223372036854775808 stringify_ids=yes stringify_ids=
    page=1 page offset=0 %70age=1 screen_name=a&screen_name=a order=up x=1#&count=1 ${'x&'.repeat(1001)}count=1
  `);
  for (const path of [...paths, ...queries.map((query) => `${PAGE}&${query}`)]) {
    const options = { as: 'service', headers: { 'x-skein-user': '7' } };
    t.not(await agreed(t, path, options, path.slice(0, 80)), 'module');
  }
});

t.test('conditional requests', async (t) => {
  const { etag } = (await stack.get(PAGE, { as: 7 })).headers;
  for (const tags of [etag, `W/${etag}`, `"a", ${etag}`, '*', '"a"', 'junk', `*, ${etag}`]) {
    const headers = { 'if-none-match': tags, 'if-modified-since': new Date().toUTCString() };
    await agreed(t, PAGE, { as: 7, headers }, tags);
  }
});

t.test('an empty body is left to the service only if it is described', async (t) => {
  t.equal(await agreed(t, PAGE, { as: 7, body: '' }), 'module');
  for (const headers of [{ 'content-encoding': 'gzip' }, { 'content-type': 'application/json' }]) {
    t.not(await agreed(t, PAGE, { as: 7, body: '', headers }), 'module');
  }
});

t.test('a request without Host is answered on a miss too', async (t) => {
  const { hostname: host, port } = new URL(stack.http.url);
  const token = mintToken(stack.secret, 404);
  const request = `GET /followers/ids.json HTTP/1.0\r\nAuthorization: Bearer ${token}\r\n\r\n`;
  t.match(await exchange({ host, port: Number(port) }, request), /^HTTP.1.1 200.*cache: miss/is);
});

const encode = (text) => Buffer.from(text, 'latin1').toString('base64url');
const sign = (text, secret = stack.secret, hash = 'sha256') =>
  `${text}.${createHmac(hash, secret).update(text).digest('base64url')}`;
const tokenOf = (claims, header = '{"alg":"HS256"}', ...key) =>
  sign(`${encode(header)}.${encode(claims)}`, ...key);
const now = Math.floor(Date.now() / 1000);
const exp = `"exp":${now + 3600}`;
const own = `"sub":"7",${exp}`;
const good = tokenOf(`{${own}}`);

t.test('tokens that ordinary libraries mint are served by the module', async (t) => {
  const minted = new SignJWT({ sub: '7', name: 'Zoë 🧶', roles: [{ a: null }, -1.5e30, true] })
    .setProtectedHeader({ alg: 'HS256', typ: 'JWT', kid: 'k' })
    .setIssuedAt()
    .setNotBefore('-1m')
    .setExpirationTime('1h');
  const tokens = [
    await minted.sign(Buffer.from(stack.secret)),
    tokenOf(`{\n "sub" : "7" ,\r\n\t${exp}.25 }\n`, '{ "typ": "JWT", "alg": "HS256" }'),
    tokenOf(`{${own},"https:\\/\\/a.example\\/x":{"sub":"8","exp":0},"n":"\\u00e9\\""}`),
    tokenOf(`{${own},"scope":["service"],"pad":"${'x'.repeat(2000)}"}`),
    tokenOf(`{"scope":"service","sub":"backend",${exp}}`),
    tokenOf(`{${own},"aud":"skein"}`),
    tokenOf(`{${own},"aud":[ "billing", {"a":[]} , "skein" ]}`),
    tokenOf(`{${own},"nbf":${Math.floor(Date.now() / 1000) + 29}}`),
    tokenOf('{"sub":"7","exp":253402300799}'),
  ];
  for (const token of [...tokens, ...tokens]) t.equal(await agreed(t, PAGE, { token }), 'module');
});

t.test('bad tokens are refused by both', async (t) => {
  const [header, claims] = good.split('.');
  const tokens = {
    expired: tokenOf(`{"sub":"7","exp":${now}}`),
    'no exp': tokenOf('{"sub":"7"}'),
    'exp as text': tokenOf(`{"sub":"7","exp":"${now + 99}"}`),
    'a later exp that has passed': tokenOf(`{${own},"exp":1}`),
    'an escaped exp that has passed': tokenOf(`{${own},"\\u0065xp":1}`),
    'not yet valid': tokenOf(`{${own},"nbf":${now + 3000}}`),
    'exp in milliseconds': tokenOf(`{"sub":"7","exp":${now * 1000}}`),
    'an endless exp': tokenOf('{"sub":"7","exp":1e999}'),
    ...Object.fromEntries(
      words(`
        "billing" "" "skei" "skeins" "Skein" [] ["billing"] [["skein"]] {"skein":"skein"} null 1
        ["a\\",\\"skein"]
      `).map((aud) => [`aud ${aud}`, tokenOf(`{${own},"aud":${aud}}`)]),
    ),
    'a later aud': tokenOf(`{${own},"aud":"skein","aud":"billing"}`),
    'a service token for others': tokenOf(`{"scope":"service",${exp},"aud":"billing"}`),
    'nbf null': tokenOf(`{${own},"nbf":null}`),
    'iat as text': tokenOf(`{${own},"iat":"1"}`),
    'sub as a number': tokenOf(`{"sub":7,${exp}}`),
    'sub nested only': tokenOf(`{"a":{"sub":"7"},${exp}}`),
    'a trailing comma': tokenOf(`{${own},}`),
    'a leading zero': tokenOf(`{${own},"a":01}`),
    'a raw line break': tokenOf(`{${own},"a":"\n"}`),
    'text after the claims': tokenOf(`{${own}}x`),
    'alg none': `${encode('{"alg":"none"}')}.${claims}.`,
    'alg none, but signed': tokenOf(`{${own}}`, '{"alg":"none"}'),
    HS512: tokenOf(`{${own}}`, '{"alg":"HS512"}', stack.secret, 'sha512'),
    crit: tokenOf(`{${own}}`, '{"alg":"HS256","crit":["x"],"x":1}'),
    'another secret': tokenOf(`{${own}}`, undefined, 'some other secret value'),
    "another token's signature": `${header}.${encode(`{${own} }`)}.${good.split('.')[2]}`,
    'a short signature': good.slice(0, -1),
    'four parts': sign(`${header}.${claims}.${claims}`),
    nonsense: 'a.b.c',
  };
  t.equal(await agreed(t, PAGE, { token: good }), 'module');
  for (const [name, token] of Object.entries(tokens)) {
    t.equal(await agreed(t, PAGE, { token }, name), 401);
  }
});

t.test('a refusal names the claim, and the skew is for nbf alone', async (t) => {
  const second = Math.floor(Date.now() / 1000);
  for (const [claims, text] of [
    [{ aud: 'billing' }, /aud.*skein.*auth\.audience/],
    [{ exp: Date.now() }, /exp.*milliseconds/],
    [{ exp: second - 1 }, /exp/],
    [{ nbf: second + 50 }, /nbf/],
  ]) {
    const token = mintToken(stack.secret, 7, claims);
    fits(t, await stack.get(PAGE, { token }), { status: 401, text });
  }
});

t.test('a module of an older protocol is given no node to read', async (t) => {
  const poll = (key) => exchange(stack.settings.trust, `get ${key}\r\n`);
  const counts = `counts:${addon.format}${':0'.repeat(15)}`;
  contains(t, await poll(`skein:trust/${counts}`), /\nskein 1 \d+ 0\nreplicas 1\nnode .* out\n\r/);
  contains(t, await poll(`skein:trust/v3/${counts}`), 'reads owner\nstale 0\naudience skein\n');
});

t.test('doubtful tokens are left to the service', async (t) => {
  const tokens = {
    'bad UTF-8': tokenOf(`{${own},"a":"\xed\xa0\x80"}`),
    'a repeated sub': tokenOf(`{${own},"sub":"8"}`),
    'an escaped scope': tokenOf(`{${own},"scope":"\\u0073ervice"}`),
    'deep nesting': tokenOf(`{${own},"a":${'['.repeat(900)}${']'.repeat(900)}}`),
    padding: `${good}=`,
    'stray bits': good.slice(0, -1) + String.fromCharCode(good.charCodeAt(good.length - 1) + 1),
  };
  for (const [name, token] of Object.entries(tokens)) {
    t.not(await agreed(t, PAGE, { token }, name), 'module');
  }
});

t.test('who may read what', async (t) => {
  const actingFor = (as, user) => ({ as, headers: { 'x-skein-user': user } });
  const cases = [
    [PAGE, {}, 401],
    [PAGE, { as: 8 }, 403],
    [PAGE, actingFor(8, '7'), 403],
    [PAGE, actingFor(7, '7'), 'module'],
    [PAGE, { headers: { authorization: `bEARER  ${stack.token(7)}` } }, 'module'],
    [PAGE, actingFor('service', '8'), 'module'],
    [PAGE, actingFor('service', 'x'), 400],
    [PAGE, actingFor('service', ['7', '7']), 400],
    ['/followers/ids/7.json?user_id=8', { as: 8 }, 403],
    ['/followers/ids.json', { as: 7 }, 'module'],
    ['/followers/ids.json', { as: 'service' }, 400],
    ['/1.1/idlists/likes/ids.json?owner_id=7', { as: 7 }, 403],
  ];
  for (const [path, options, outcome] of cases) {
    t.equal(await agreed(t, path, options, `${path} ${JSON.stringify(options)}`), outcome);
  }
});
