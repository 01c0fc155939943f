import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { renderNginxConfig } from '../../dist/api/nginx/render.js';
import { freePort } from '../../dist/cli/stack/ports.js';
import { fits } from '../harness/assert.js';
import { scratchDirectory } from '../harness/scratch.js';
import { checkConfig } from './nginx.js';
import { HANDED_OVER, SECRET, settingsWith, startRig } from './rig.js';

const runDir = scratchDirectory();
const secretFile = join(runDir, 'secret');
writeFileSync(secretFile, SECRET);
writeFileSync(join(runDir, 'short'), 'short\n');
const settings = settingsWith({ nginx: { port: await freePort(), hello: true } });
const good = renderNginxConfig(settings, { runDir, secretFile });

t.test('bad directives fail nginx -t with a reason', async (t) => {
  t.equal((await checkConfig(runDir, good)).code, 0);
  const cases = [
    ['skein_control', '', /needs "skein_control"/],
    ['skein_control', 'skein_control 127.0.0.1;', /no port in "127.0.0.1"/],
    ['skein_control', 'skein_control 127.0.0.1:99999;', /invalid port/],
    ['skein_secret_file', '', /needs "skein_secret_file"/],
    ['skein_secret_file', 'skein_secret_file absent;', /cannot read the secret.*No such file/],
    ['skein_secret_file', 'skein_secret_file short;', /must be 16 to 4096 bytes/],
    ['skein_secret_file', 'skein_secret_file secret secret secret;', /more than two/],
    ['skein_reads', 'skein_reads all;', /invalid value "all"/],
    ['skein_reads', 'skein_reads token; skein_reads owner;', /duplicate/],
    ['skein_timeout', 'skein_timeout 0;', /must be above zero/],
    ['skein_max_stale', 'skein_max_stale soon;', /"skein_max_stale" directive invalid value/],
    ['skein_local_cache', 'skein_local_cache -1;', /"skein_local_cache" directive invalid value/],
    [
      'skein_list',
      'skein_list foes;',
      /unknown list "foes".*followers, friends, idlist, blocks, mutes\b/,
    ],
    ['skein_list', 'skein_list home;', /unknown list "home"/],
    ['skein_timeline', 'skein_timeline friends;', /unknown timeline "friends".*of: home, user\b/],
    ['skein_list', 'skein_list friends; skein_list idlist;', /already has a content handler/],
    ['skein_fallback', '', /needs "skein_fallback"/],
    ['skein_fallback', 'skein_fallback /service;', /takes a named location/],
    ['skein_fallback', 'skein_fallback @absent;', /"@absent".*no such location/],
    ['skein_fallback', 'location @a { skein_list friends; }', /not allowed in a named location/],
    ['hello', 'hello there;', /"hello" directive invalid number/],
  ];
  for (const [directive, replacement, reason] of cases) {
    const config = good.replace(new RegExp(`\\b${directive} [^;{]*;`), replacement);
    fits(t, await checkConfig(runDir, config), { code: 1, stderr: reason }, String(reason));
  }
});

t.test('no setting or path can inject a directive', async (t) => {
  const odd = join(runDir, `a "b"; include x; \\n $uri #{{workers}} '\\`);
  mkdirSync(odd);
  writeFileSync(join(odd, 'secret'), SECRET);
  const config = renderNginxConfig(settings, { runDir: odd, secretFile: join(odd, 'secret') });
  t.equal((await checkConfig(runDir, config)).code, 0);
  t.ok(existsSync(join(odd, 'error.log')));

  t.throws(() => renderNginxConfig(settings, { runDir: '/a\nb', secretFile }), /control character/);
  for (const name of ['nginx', 'api', 'trust']) {
    const hostile = { ...settings, [name]: { ...settings[name], host: 'a; include x' } };
    t.throws(() => renderNginxConfig(hostile, { runDir, secretFile }), new RegExp(`${name}.host`));
  }
});

const rig = await startRig(t, {
  edit: (config) =>
    config.replace('location / {', 'location /other { ngx_hello_module; hello 7; }\n$&'),
});

t.test('hello', async (t) => {
  const reply = await rig.http.get('/hello?id=42');
  t.match(reply.text, /^config=1234\nid=42\nuri=\/hello\nret=[0-9a-f]+\n$/);
  fits(t, reply.headers, { 'content-type': 'text/plain', 'cache-control': 'no-cache' });
  t.not((await rig.http.get('/hello?id=42')).text, reply.text);
  t.match((await rig.http.get('/other%0Aa')).text, /^config=7\nid=\nuri=\/other%0Aa\nret=/);
  fits(t, await rig.http.head('/hello?id=1'), { status: 200, text: '' });
  t.equal((await rig.http.get('/hello?x=1')).status, 400);
  fits(t, await rig.http.post('/hello?id=1'), { status: 405, headers: { allow: 'GET, HEAD' } });
});

t.test("nginx's own errors take the API's shape", async (t) => {
  const largest = 'x'.repeat(2 ** 20);
  const passed = await rig.http.post('/a.json', { body: largest });
  t.strictSame([passed.status, passed.json.body.length], [HANDED_OVER, largest.length]);

  const tooLarge = { headers: { 'content-length': 2 ** 20 + 1, connection: 'close' } };
  const refused = await rig.http.post('/1.1/idlists/a/add.json', tooLarge);
  fits(t, refused, { status: 413, json: { errors: [{ code: 44, message: /1 MiB/ }] } });
  fits(t, await rig.http.post('/a.xml', tooLarge), { status: 413, text: /<error code="44">/ });

  rig.service.close();
  const unavailable = { status: 503, headers: { 'retry-after': '1' } };
  for (const method of ['GET', 'POST']) {
    fits(t, await rig.http.request(method, '/1.1/followers/ids.json?user_id=5'), {
      ...unavailable,
      json: { errors: [{ code: 130 }] },
    });
  }
  const xml = await rig.http.get('/followers/ids/5.xml');
  fits(t, xml, { ...unavailable, text: /^<errors><error code="130">[^<]+<\/error><\/errors>$/ });
  t.equal(xml.headers['content-type'], 'application/xml; charset=utf-8');
});
