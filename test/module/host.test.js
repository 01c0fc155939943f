// What a host's own directives must not do to Skein's replies and tokens.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import t from 'tap';
import { renderNginxPart } from '../../dist/api/nginx/render.js';
import { exchange } from '../../dist/cli/stack/ports.js';
import { contains, fits, lacks } from '../harness/assert.js';
import { sendForm } from '../harness/hang-up.js';
import { HttpClient } from '../harness/http.js';
import { scratchDirectory } from '../harness/scratch.js';
import { freePort, startStack, until } from '../harness/stack.js';
import { startNginx } from './nginx.js';

const stack = await startStack(t);
await stack.post('/1.1/blocks/create.json', { as: 1, form: { user_id: 9 } });
const BLOCKS = '/1.1/blocks/ids.json';
const FOLLOWERS = '/1.1/followers/ids.json?user_id=1';
const STREAM = '/1.1/statuses/home_timeline/stream';
const VARY = 'Authorization, X-Skein-User';

/** Each gives the inside of an http block, with `listen` in its server. */
const configurations = {
  'the snippets'(settings, listen) {
    const part = (name) => renderNginxPart(settings, settings.nginx, name);
    return `${part('http')} server { ${listen} ${part('server')} }`;
  },
  "the manual's sample"({ api, nginx }, listen) {
    const manual = readFileSync(new URL('../../docs/running/nginx.md', import.meta.url), 'utf8');
    return /```nginx\nhttp \{(\s+skein_control .*?)\}\n```/s
      .exec(manual)[1]
      .replace(/skein_control .*;/, `skein_control ${stack.trustAddress};`)
      .replace('/etc/skein/secret', nginx.secretFile)
      .replace('skein_reads owner', 'skein_reads public')
      .replace(/(server 10\S+;\s*)+/, `server 127.0.0.1:${api.port};`)
      .replace('server {', `server { ${listen}`);
  },
};

async function startHost(t, configuration, api = stack.settings.api) {
  const [dir, port] = [scratchDirectory(), await freePort()];
  const secretFile = join(dir, 'secret');
  writeFileSync(secretFile, stack.secret);
  const settings = { ...stack.settings, api, nginx: { ...stack.settings.nginx, secretFile } };
  const temp = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (name) => `${name}_temp_path ${dir}/temp;`,
  );
  const own = `listen 127.0.0.1:${port}; location /own { return 200 host; }`;
  // Workers that have dropped root could not reach the cache's folder.
  const config = `${process.getuid() === 0 ? 'user root;' : ''}
    pid ${dir}/host.pid; error_log ${dir}/error.log warn; events { }
    http {
      ${temp.join(' ')}
      log_format all '$status $request $request_uri $args $arg_access_token';
      access_log ${dir}/access.log all;
      expires 1h;
      add_header Cache-Control public always;
      add_header CDN-Cache-Control max-age=60;
      add_header Surrogate-Control max-age=60;
      add_header X-Accel-Expires 60;
      add_header X-Frame-Options DENY always;
      proxy_hide_header Cache-Control;
      proxy_hide_header Vary;
      proxy_cache_path ${dir}/cache keys_zone=host:1m;
      proxy_cache host;
      proxy_cache_valid any 1h;
      proxy_ignore_headers Cache-Control Vary;
      proxy_ignore_client_abort on;
      ${configuration(settings, own)}
    }`;
  const nginx = await startNginx(t, dir, config, port);
  const http = new HttpClient(`http://127.0.0.1:${port}`, { secret: stack.secret });
  t.teardown(() => http.close());
  const send = (request) => exchange({ host: '127.0.0.1', port }, request);
  return { http, nginx, send, accessLog: () => readFileSync(join(dir, 'access.log'), 'latin1') };
}

const cachedAs = (status, cacheControl) => ({
  status,
  headers: {
    'cache-control': cacheControl,
    vary: VARY,
    expires: undefined,
    'cdn-cache-control': undefined,
    'surrogate-control': undefined,
    'x-accel-expires': undefined,
    'x-frame-options': 'DENY',
  },
});

for (const [name, configuration] of Object.entries(configurations)) {
  t.test(`a host's caching does not reach ${name}`, async (t) => {
    const { http } = await startHost(t, configuration);
    const personal = (status) => cachedAs(status, 'private, no-cache');
    const warm = (path, options) =>
      until(async () => {
        const reply = await http.get(path, options);
        return /hit|local/.test(reply.headers['x-skein-cache']) && reply;
      }, `the module to serve ${path}`);

    const hit = await warm(BLOCKS, { as: 1 });
    fits(t, hit, personal(200));
    fits(t, await warm(FOLLOWERS), cachedAs(200, 'no-cache'));
    const handedOver = `${BLOCKS}?count=%35`;
    fits(t, await http.get(handedOver, { as: 1 }), { ...personal(200), json: { ids: [9] } });
    fits(t, await http.get(handedOver, { as: 2 }), { ...personal(200), json: { ids: [] } });
    fits(t, await http.get(handedOver), personal(401));
    for (const path of [BLOCKS, handedOver]) {
      const headers = { 'if-none-match': hit.headers.etag };
      fits(t, await http.get(path, { as: 1, headers }), personal(304));
    }
    const home = '/1.1/statuses/home_timeline.json';
    fits(t, await http.get(home, { as: 1 }), personal(200));
    fits(t, await http.get(home), personal(401));
    fits(t, await http.get('/1.1/users/show.json?user_id=1'), cachedAs(200, 'no-cache'));
    fits(t, await http.head(STREAM, { as: 1 }), cachedAs(200, 'private, no-store'));

    const { headers } = await http.get('/own');
    fits(t, headers, { 'cache-control': 'max-age=3600, public', vary: undefined });
  });

  t.test(`a caller's hang-up reaches the service behind ${name}`, async (t) => {
    const silent = createServer().listen(0, '127.0.0.1');
    t.teardown(() => silent.close());
    await once(silent, 'listening');
    const api = { host: '127.0.0.1', port: silent.address().port };
    const { http, nginx, accessLog } = await startHost(t, configuration, api);
    const caller = sendForm(http.url, 'POST /1.1/blocks/destroy.json', stack.token(1));
    const [upstream] = await once(silent, 'connection');
    caller.destroy();
    await once(upstream.resume(), 'close');
    await nginx.stop();
    contains(t, accessLog(), /^499 POST/m);
  });

  t.test(`no access_token reaches the logs of ${name}`, async (t) => {
    const token = stack.token(1);
    const url = `${STREAM}?since_id=1&access_token=${token}`;
    const head = (line, ...headers) => [line, 'Host: a', ...headers, '', ''].join('\r\n');
    const up = await startHost(t, configuration);
    const down = await startHost(t, configuration, { host: '127.0.0.1', port: await freePort() });
    for (const [host, request, status] of [
      [up, head(`HEAD ${url} HTTP/1.1`), '200'],
      [up, head(`HEAD ${url.replace('access_', '%61ccess%5F')}&a=1 HTTP/1.1`), '200'],
      [up, head(`GET ${url} HTTP/1.1`, 'Host: b'), '400'],
      [up, head(`GET ${url} HTTP/1.1`, `Cookie: ${'a'.repeat(9000)}`), '400'],
      [up, head(`GET ${url.replace('token=', 'token=Bearer ')} HTTP/1.1`), '400'],
      [up, head(`GET ${url}&a=${'a'.repeat(9000)} HTTP/1.1`), '414'],
      [up, head(`GET ${url} HTTP/1.1`, 'Content-Length: 2000000'), '413'],
      [up, head(`GET ${url.replace('stream', 'straem')} HTTP/1.1`), '404'],
      [down, head(`GET ${url} HTTP/1.1`), '50'],
      [down, head(`GET ${url.replace('stream', 'straem')} HTTP/1.1`), '50'],
    ]) {
      contains(t, await host.send(request), `HTTP/1.1 ${status}`);
    }
    await up.http.get('/own?access_token=theirs');
    for (const { nginx, accessLog } of [up, down]) {
      await nginx.stop();
      lacks(t, accessLog() + nginx.log(), token.slice(-20));
    }
    contains(t, up.accessLog(), /^413 GET \S+stream\?since_id=1&access_token=\*+ HTTP/m);
    contains(t, up.accessLog(), 'GET /own?access_token=theirs ');
    contains(t, down.nginx.log(), /access_token=\*+ HTTP\/1\.1", upstream: /);
  });
}

const withDirectives = (directives) => (settings, listen) =>
  configurations["the manual's sample"](settings, `${listen} ${directives}`);

t.test("no access_token is logged when a host's page for a bad request fails", async (t) => {
  const token = stack.token(1);
  const { nginx, send } = await startHost(t, withDirectives('error_page 400 414 /absent.html;'));
  const url = `${STREAM}?access_token=${token}`;
  await send(`GET ${url} HTTP/1.1\r\nHost: a\r\nHost: b\r\n\r\n`);
  await send(`GET ${url}&a=${'a'.repeat(9000)} HTTP/1.1\r\n\r\n`);
  await nginx.stop();
  contains(t, nginx.log(), /absent\.html" failed.*access_token=\*+ HTTP/);
  lacks(t, nginx.log(), token.slice(-20));
});

t.test("masking leaves a query in the host's configuration whole", async (t) => {
  const { http, nginx, accessLog } = await startHost(
    t,
    withDirectives('location /1.1/own { set $args access_token=key; return 200 $args; }'),
  );
  for (let i = 0; i < 2; i++) {
    t.equal((await http.get('/1.1/own?access_token=a')).text, 'access_token=key');
  }
  await nginx.stop();
  contains(t, accessLog(), /access_token=\* access_token=\*\*\* \*\*\*$/m);
});
