// The routes behind the operator's page, with no browser.
import t from 'tap';
import { askNginx } from '../../dist/api/explorer/ask-nginx.js';
import { containing, failsWith, fits } from '../harness/assert.js';
import { addFollowers, range } from '../harness/graph.js';
import { freePort, startStack, until } from '../harness/stack.js';
import { serve } from '../delivery/hub/subscribers.js';

const STAR = '9223372036854775807';
const fans = range(0, 5).map((index) => String(9007199254740993n + BigInt(2 * index)));

const strays = [];
const elsewhere = await serve(t, (request, response) => {
  strays.push(request.url);
  response.end();
});
const stack = await startStack(t, {
  set: { reads: 'owner', 'nginx.prefix': '/social', publicUrl: `${elsewhere}/social` },
});
await addFollowers({ post: stack.direct.post }, STAR, fans);
const explore = (list, query) => stack.admin.get(`/admin/explore/${list}`, { query });

t.test('the explorer pages through nginx, under a prefix and private reads', async (t) => {
  const seen = [];
  let from;
  do {
    const { json } = await explore('followers', { user: STAR, count: 2, from });
    seen.push(...json.entries.map(({ id }) => id));
    from = json.next;
  } while (from);
  t.strictSame(seen, fans.toReversed());
  for (const list of ['followers', 'home']) {
    const byModule = async () => /hit|local/.test((await explore(list, { user: STAR })).json.cache);
    await t.resolves(until(byModule), `the module answers for ${list}`);
  }
  t.strictSame(strays, [], "publicUrl is not called while nginx's own address is known");
});

t.test('it refuses what is no user or list', async (t) => {
  for (const [list, query, status] of [
    ['followers', {}, 400],
    ['followers', { user: '9223372036854775808' }, 400],
    ['followers', { user: '1&count=5' }, 400],
    ['followers', { user: '1', from: 'x' }, 400],
    ['followers', { user: 'nobody' }, 404],
    ['blocks', { user: '1' }, 404],
  ]) {
    t.equal((await explore(list, query)).status, status, `${list} ${JSON.stringify(query)}`);
  }
});

t.test('in another nginx it calls publicUrl, and follows no redirect', async (t) => {
  const settingsFor = (publicUrl) => {
    const nginx = { ...stack.settings.nginx, snippetDir: stack.dir };
    return { ...stack.settings, nginx, publicUrl };
  };
  const moved = await serve(t, (_, response) =>
    response.writeHead(302, { location: elsewhere }).end(),
  );
  fits(t, await askNginx(settingsFor(moved), '1', '/x'), { url: `${moved}/x`, status: 302 });
  t.strictSame(strays, []);
  const closed = `http://127.0.0.1:${await freePort()}`;
  await failsWith(t, askNginx(settingsFor(closed), '1', '/x'), {
    status: 503,
    message: containing(closed),
  });
});

t.test('the page needs no token, and serves only its own files', async (t) => {
  const get = (path) => stack.admin.get(path, { token: '' });
  fits(t, await get('/admin/'), {
    status: 200,
    headers: { 'content-security-policy': /^default-src 'none'; script-src 'self';/ },
  });
  fits(t, await get('/admin/page/main.js'), { status: 200, headers: { 'content-type': /script/ } });
  for (const name of ['..%2Fengine.js', 'tsconfig.json', 'main.ts', 'absent.js']) {
    t.equal((await get(`/admin/page/${name}`)).status, 404, name);
  }
});
