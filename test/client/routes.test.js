import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { SkeinClient } from 'skein';
import t from 'tap';
import { publicRoutes } from '../../dist/api/public/table.js';
import { endpointsOf } from '../../dist/api/routing/route.js';
import { contains } from '../harness/assert.js';

const inRoot = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const types = readFileSync(inRoot('control/client/routes.ts'), 'utf8');

t.test("the client's types are those of the table", async (t) => {
  const script = inRoot('dist/api/client-routes.js');
  const fresh = execFileSync(process.execPath, [script], { encoding: 'utf8' });
  t.equal(types, fresh, 'run `npm run routes`');
});

t.test('the client reaches every route that answers with JSON', async (t) => {
  const asked = [];
  const client = new SkeinClient({
    url: '',
    async fetch(url, { method = 'GET' }) {
      asked.push(`${method} ${url.split('?')[0]}`);
      return Response.json({});
    },
  });
  const endpoints = endpointsOf(publicRoutes).filter(({ path }) => /^\/1\.1\/.*\.json$/.test(path));
  for (const { method, path } of endpoints) {
    const name = `${method} ${path.slice('/1.1/'.length, -'.json'.length)}`;
    contains(t, types, `'${name}':`);
    const inPath = [...path.matchAll(/:(\w+)/g)].map(([, param]) => [param, 'a/b']);
    await client.call(name, Object.fromEntries(inPath));
  }
  t.strictSame(
    asked,
    endpoints.map(({ method, path }) => `${method} ${path.replace(/:\w+/g, 'a%2Fb')}`),
  );
});
