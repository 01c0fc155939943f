// The module has its own table of routes, in C. It must be the part of the service's that names it.
import { readFileSync } from 'node:fs';
import t from 'tap';
import { publicRoutes } from '../../dist/api/public/table.js';
import { endpointsOf } from '../../dist/api/routing/route.js';
import { act, drained, post } from '../harness/posts.js';
import { startStack, until } from '../harness/stack.js';

const endpoints = endpointsOf(publicRoutes).filter(({ route }) => route.module);

/** How the module may find whose page it serves, by the route's access. */
const SERVED_BY = {
  reader: ['users_own', 'posts_own', 'channel', 'statuses', 'users'],
  user: ['callers_own', 'mentions', 'unread', 'caller'],
  service: ['idlist'],
};
const accessOf = (serve) => Object.keys(SERVED_BY).find((one) => SERVED_BY[one].includes(serve));

const ROW =
  /\.name = "(\w+)",\s+\.type = SK_QUERY_(\w+),.*?\.routes = \{(.*?)\}.*?\.serve = ngx_http_skein_serve_(\w+)/gs;

t.test('both have the same directives, paths and access', async (t) => {
  const file = new URL('../../nginx-module/ngx_http_skein_source.c', import.meta.url);
  const inModule = [...readFileSync(file, 'utf8').matchAll(ROW)].flatMap(
    ([, name, type, patterns, serve]) =>
      JSON.parse(`[${patterns}]`).map(
        (one) => `skein_${type.toLowerCase()} ${name} ${one} ${accessOf(serve)}`,
      ),
  );
  const inTable = endpoints.map(({ path, route }) => {
    const pattern = path
      .replace(/\.\w+$/, '')
      .replace(/:user|:id/, '#')
      .replace(':kind', '?');
    return `${route.module} ${pattern} ${route.access}`;
  });
  t.strictSame(inModule.sort(), [...new Set(inTable)].sort());
});

t.test("the module answers each of them, with the service's bytes", async (t) => {
  const stack = await startStack(t);
  await act(stack, 1, 'friendships/create', { user_id: 2 });
  const id = await post(stack, 2, { status: '#alps' });
  await drained(stack);
  const REQUESTS = {
    reader: { as: 1, query: { user_id: 2, id, channel: 'tag:alps' } },
    user: { as: 1 },
    service: { as: 'service', query: { owner_id: 1 } },
  };
  for (const { path, route } of endpoints) {
    const url = path.replace(':user', '2').replace(':id', id).replace(':kind', 'likes');
    const options = /:user|:id/.test(path) ? { as: 1 } : REQUESTS[route.access];
    const warm = await until(async () => {
      const reply = await stack.get(url, options);
      return ['hit', 'local'].includes(reply.headers['x-skein-cache']) && reply;
    }, `the module to answer ${url}`);
    t.equal(warm.text, (await stack.direct.get(url, options)).text, url);
  }
});
