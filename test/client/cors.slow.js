// A page on another origin calls the API, by fetch and by the client, as its own package has it.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { fits } from '../harness/assert.js';
import { addFollowers, followersOf, range } from '../harness/graph.js';
import { startStack, until } from '../harness/stack.js';
import { serve } from '../delivery/hub/subscribers.js';
import { openTab, startChromium } from '../harness/chromium.js';
import { installClient } from './installed.js';

const STAR = '9223372036854775807';
const BURST = 60;

const installing = installClient();

/** An empty page, and a bundle of the installed client. */
async function application({ url }, response) {
  if (url !== '/bundle.js') {
    return response.writeHead(200, { 'content-type': 'text/html' }).end('<!doctype html>');
  }
  const script = await (await installing).bundle("export * from 'skein-client';");
  response.writeHead(200, { 'content-type': 'text/javascript' }).end(script);
}

const [listed, unlisted] = [await serve(t, application), await serve(t, application)];
const stack = await startStack(t, {
  set: {
    reads: 'token',
    'cors.origins': listed,
    'rateLimit.perSecond': 5,
    'rateLimit.burst': BURST,
  },
});
const browser = await startChromium(t);
const page = await openTab(t, browser, listed);

/** Fetches in the tab, and gives what its script can see. With `json`, it posts that. */
const call = (tab, route, token, json) =>
  tab.evaluate(
    async ([url, token, json]) => {
      const headers = token ? { authorization: `Bearer ${token}` } : {};
      const write = json && {
        method: 'POST',
        headers: { ...headers, 'content-type': 'application/json' },
        body: JSON.stringify(json),
      };
      try {
        const reply = await fetch(url, { headers, cache: 'no-store', ...write });
        const { status } = reply;
        return { status, headers: Object.fromEntries(reply.headers), json: await reply.json() };
      } catch (error) {
        return { refused: error.name };
      }
    },
    [`${stack.url}/1.1/${route}`, token, json],
  );

const followers = (user) => `followers/ids.json?user_id=${user}&stringify_ids=true`;
const storedFollowers = (user) => {
  const get = (path, options) => stack.direct.get(path, { ...options, as: 'service' });
  return followersOf({ get }, user);
};

t.test('a write passes its preflight, and then a miss and a hit are readable', async (t) => {
  const token = stack.token(1);
  const miss = await call(page, followers(2), token);
  fits(t, miss, { status: 200, headers: { 'x-skein-cache': 'miss', etag: /"/ } });
  fits(t, await call(page, 'friendships/create.json', token, { user_id: '2' }), { status: 200 });
  const hit = await until(async () => {
    const reply = await call(page, followers(2), token);
    return /hit|local/.test(reply.headers['x-skein-cache']) && reply;
  }, 'the module to answer');
  t.strictSame(hit.json.ids, ['1']);
});

t.test('a 401 and a 429 are readable', async (t) => {
  fits(t, await call(page, followers(2)), { status: 401, json: { errors: [{ code: 215 }] } });
  fits(t, await call(page, followers(2), 'a.b.c'), {
    status: 401,
    json: { errors: [{ code: 89 }] },
  });
  const limited = await until(async () => {
    const replies = range(0, BURST).map(() => call(page, followers(2), stack.token(3)));
    return (await Promise.all(replies)).find(({ status }) => status !== 200);
  }, 'the rate limit');
  fits(t, limited, {
    status: 429,
    headers: { 'retry-after': '1' },
    json: { errors: [{ code: 88 }] },
  });
});

t.test('an origin that is not listed reads nothing and writes nothing', async (t) => {
  const stranger = await openTab(t, browser, unlisted);
  const refused = { refused: 'TypeError' };
  t.strictSame(await call(stranger, followers(2)), refused);
  t.strictSame(await call(stranger, followers(2), stack.token(4)), refused);
  const follow = (tab) => call(tab, 'friendships/create.json', stack.token(4), { user_id: '9' });
  t.strictSame(await follow(stranger), refused);
  t.strictSame(await storedFollowers(9), [], 'the preflight stopped the write');
  await follow(page);
  t.strictSame(await storedFollowers(9), ['4'], 'which a listed origin can make');
});

t.test('the typed client runs in the browser, bundled', async (t) => {
  const fans = range(0, 5).map((index) => String(9007199254740993n + BigInt(2 * index)));
  await addFollowers(stack, STAR, fans);
  const options = { url: stack.url, token: stack.token(8), starToken: stack.token(STAR), STAR };
  const seen = await page.evaluate(async ({ url, token, starToken, STAR }) => {
    const { SkeinClient, SkeinError } = await import('/bundle.js');
    const skein = new SkeinClient({ url, token });
    const followed = (await skein.follow(BigInt(STAR))).id;
    const ids = [];
    for await (const id of skein.followers(STAR, { count: 2 })) ids.push(id);
    const star = skein.with({ token: starToken });
    const post = await star.post({ status: 'Hello', idempotency_key: crypto.randomUUID() });
    const { value: polled } = await skein.pollHome({ since_id: '0', intervalMs: 200 }).next();
    const error = await skein
      .with({ token: 'bad' })
      .user('1')
      .catch((error) => error);
    const failure = [error instanceof SkeinError, error.status, error.code];
    return { followed, ids, posted: post.id, polled, failure };
  }, options);
  t.equal(seen.followed, STAR);
  t.strictSame(seen.ids, ['8', ...fans.toReversed()]);
  fits(t, seen.polled, { id: seen.posted, text: 'Hello' });
  t.strictSame(seen.failure, [true, 401, 89]);
});

t.test("the client's package stands alone", async (t) => {
  const { folder, packages } = await installing;
  t.strictSame(packages, ['skein-client']);
  const manifest = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  t.strictSame(
    Object.keys(manifest).filter((key) => /dependencies|scripts|bin/i.test(key)),
    [],
  );
  const others = readdirSync(folder).filter((name) => !/\.(js|d\.ts)$|^licen[cs]e/i.test(name));
  t.strictSame(others.sort(), ['README.md', 'package.json']);
});

const BACKEND = `
import { SkeinClient, type Change } from 'skein-client';
const skein = new SkeinClient(OPTIONS);
const after = await skein.changePosition();
await skein.with({ actingFor: '70' }).follow('71');
// @ts-expect-error A number is not an id.
void (() => skein.follow(1));
for await (const change of skein.changes({ after })) {
  console.log(JSON.stringify(change satisfies Change));
  break;
}`;

t.test('a backend in TypeScript compiles against it, and runs in Node', async (t) => {
  const options = JSON.stringify({ url: stack.url, token: stack.token('service') });
  const printed = await (await installing).compileAndRun(BACKEND.replace('OPTIONS', options));
  fits(t, JSON.parse(printed), { type: 'follow', user_id: '70', target_id: '71' });
});
