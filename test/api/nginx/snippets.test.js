import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { applyNginxConfig } from '../../../dist/api/nginx/apply.js';
import { fits } from '../../harness/assert.js';
import { HttpClient } from '../../harness/http.js';
import { scratchDirectory } from '../../harness/scratch.js';
import { freePort, startStack, until } from '../../harness/stack.js';
import { startNginx } from '../../module/nginx.js';

const stack = await startStack(t, { set: { 'cors.origins': '*' } });
await stack.post('/1.1/friendships/create.json', { as: 2, form: { user_id: 1 } });
await stack.post('/1.1/account/update_profile.json', { as: 1, form: { screen_name: 'zoë' } });
const PAGE = '/1.1/followers/ids.json?user_id=1';

/** Someone's own nginx, with the snippets that the command prints. */
async function startHost(t, flags) {
  const [dir, port] = [scratchDirectory(), await freePort()];
  for (const part of ['http', 'server']) {
    const { stdout } = await stack.cli(['nginx-config', '--part', part, ...flags]);
    writeFileSync(join(dir, `skein-${part}.conf`), stdout);
  }
  const tempPaths = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (name) => `${name}_temp_path ${dir}/temp;`,
  );
  const config = `pid ${dir}/host.pid; error_log ${dir}/error.log; events { }
    http {
      access_log off; ${tempPaths.join(' ')}
      include ${dir}/skein-http.conf;
      server {
        listen 127.0.0.1:${port};
        client_max_body_size 10;
        include ${dir}/skein-server.conf;
        location / { return 200 host; }
        location ~ \\.json$ { return 200 host; }
      }
    }`;
  await startNginx(t, dir, config, port);
  const http = new HttpClient(`http://127.0.0.1:${port}`, { secret: stack.secret });
  t.teardown(() => http.close());
  const nginx = {
    ...stack.settings.nginx,
    configFile: join(dir, 'nginx.conf'),
    pidFile: join(dir, 'host.pid'),
    snippetDir: dir,
  };
  const apply = (changes, nginxChanges) =>
    applyNginxConfig({ ...stack.settings, ...changes, nginx: { ...nginx, ...nginxChanges } });
  return { dir, http, apply };
}

for (const prefix of ['', '/api/v1.0']) {
  t.test(`snippets under "${prefix}/"`, async (t) => {
    const { http } = await startHost(t, ['--prefix', prefix]);
    const agrees = async (path, reply) => {
      const { status, text, headers } = await stack.direct.get(path, { as: 1 });
      t.strictSame(
        [reply.status, reply.text, reply.headers.etag],
        [status, text, headers.etag],
        path,
      );
      t.equal(reply.headers['access-control-allow-origin'], '*');
    };
    for (const path of [PAGE, '/friends/ids/2.xml', '/1.1/statuses/home_timeline/ids.json']) {
      const hit = await until(async () => {
        const reply = await http.get(prefix + path, { as: 1 });
        return /hit|local/.test(reply.headers['x-skein-cache']) && reply;
      }, `the module to serve ${path}`);
      await agrees(path, hit);
    }
    for (const path of [
      '/followers/ids/zo%C3%AB.json',
      '/1.1/users/show.json?screen_name=zo%C3%AB',
      '/1.1/statuses/home_timeline/stream?since_id=x',
      '/1.1/a%0Ab%3Fc',
      '/feeds/1.atom',
      '/hub',
    ]) {
      await agrees(path, await http.get(prefix + path, { as: 1 }));
    }
    const write = { as: 3, form: { user_id: 1_000_000 } };
    t.equal((await http.post(`${prefix}/1.1/friendships/create.json`, write)).status, 200);
    const preflight = { headers: { 'access-control-request-method': 'GET' } };
    t.equal((await http.request('OPTIONS', prefix + PAGE, preflight)).status, 204);

    const own = await http.get(prefix ? PAGE : '/own.json');
    t.strictSame(
      [own.text, own.headers.vary],
      ['host', undefined],
      "the host's paths are unchanged",
    );
    fits(t, await http.post('/own', write), { status: 413, text: /<html>/ });
  });
}

t.test('a bad prefix or part is refused', async (t) => {
  for (const prefix of ['api', '/api/', '/a b', '/a;', '/..', '/$uri', '/a\n']) {
    const reply = await stack.admin.get('/admin/nginx/config', { query: { prefix } });
    fits(t, reply, { status: 400, text: /prefix must be/ });
  }
  t.equal((await stack.admin.get('/admin/nginx/config?part=mail')).status, 400);
});

t.test('applying snippets', async (t) => {
  const { dir, http, apply } = await startHost(t, []);
  const statuses = async (path) => {
    http.close();
    const seen = new Set();
    for (let i = 0; i < 20; i++) seen.add((await http.get(path)).status);
    return [...seen];
  };
  const rateLimit = { perSecond: 1, burst: 0, exemptAddresses: [] };
  fits(t, await apply({ rateLimit }, { prefix: '/new' }), { changed: true });
  t.strictSame(await statuses(`/new${PAGE}`), [200, 429]);
  t.strictSame(await statuses('/own'), [200], "the host's paths are not limited");
  const exempt = { ...rateLimit, exemptAddresses: ['127.0.0.0/8', '::1'] };
  await apply({ rateLimit: exempt }, { prefix: '/new' });
  t.strictSame(await statuses(`/new${PAGE}`), [200], 'nor is an exempt address');

  const [httpFile, serverFile] = ['http', 'server'].map((part) => join(dir, `skein-${part}.conf`));
  const before = readFileSync(httpFile, 'utf8');
  rmSync(serverFile);
  await t.rejects(apply({}, { secretFile: join(dir, 'absent') }), /kept.*cannot read the secret/s);
  t.strictSame([readFileSync(httpFile, 'utf8'), existsSync(serverFile)], [before, false]);

  await t.rejects(apply({}, { snippetDir: undefined }), /nginx\.conf was not rendered by Skein/);
});
