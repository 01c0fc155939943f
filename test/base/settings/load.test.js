import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { settingKeys, similarKey, variableFor } from '../../../dist/base/settings/keys.js';
import { loadSettings } from '../../../dist/base/settings/load.js';
import { lacks } from '../../harness/assert.js';
import { checkout, runSkein } from '../../harness/cli.js';
import { scratchDirectory } from '../../harness/scratch.js';

const env = { SKEIN_SECRET: '1234567890123456789', SKEIN_ADMIN_TOKEN: 'an-admin-token-for-tests' };
const file = join(scratchDirectory(), 'skein.json');

function load(content, sources = {}) {
  writeFileSync(file, content);
  return loadSettings({ file, ...sources, env: { ...env, ...sources.env } });
}

t.test('--set overrides variables, which override the file', async (t) => {
  const { api, admin, trust, reads } = load(
    '{"api": {"port": 1}, "admin.port": 1, "trust": {"port": 1}}',
    { env: { SKEIN_ADMIN_PORT: '2', SKEIN_TRUST_PORT: '2' }, set: ['trust.port=3'] },
  );
  t.strictSame([api.port, admin.port, trust.port, reads], [1, 2, 3, 'owner']);
});

t.test("text takes the setting's type", async (t) => {
  const settings = load('{}', {
    env: { SKEIN_CACHE_MAX_STALE_SECONDS: '7', SKEIN_MYSQL_PASSWORD: '007' },
    set: ['cache.nodes=a:1, b:2', 'mysql.user=a=b,c'],
  });
  t.equal(settings.cache.maxStaleSeconds, 7);
  t.strictSame(settings.cache.nodes, ['a:1', 'b:2']);
  t.equal(settings.mysql.password, '007');
  t.equal(settings.mysql.user, 'a=b,c');
  t.equal(settings.secret, env.SKEIN_SECRET);
});

t.test('a file reads alike however it was saved', async (t) => {
  const text = '{\r\n// why\r\n"mysql": {"password": "pä//ss😀",}, /* and */\r\n}\r\n';
  const utf16 = (content) => Buffer.from(content, 'utf16le');
  const forms = {
    'UTF-8': text,
    'UTF-8 with a BOM': `\ufeff${text}`,
    'UTF-16LE with a BOM': utf16(`\ufeff${text}`),
    'UTF-16BE with a BOM': utf16(`\ufeff${text}`).swap16(),
  };
  for (const [name, bytes] of Object.entries(forms)) {
    t.equal(load(bytes).mysql.password, 'pä//ss😀', name);
  }
});

t.test('a fault is named, with its place', async (t) => {
  const cases = [
    ['{\n"cache": {"memorymb": 1}}', {}, /json:2: unknown setting cache.memorymb .*cache.memoryMb/],
    ['{"colours": {}}', {}, /unknown setting colours/],
    ['{"__proto__": {"reads": "public"}}', {}, /unknown setting __proto__/],
    ['{"cache": 5}', {}, /cache is a section/],
    ['{"api": {"port": "80"}}', {}, /json:1: api.port: .*expected number/],
    ['{"api": {"port": 1},\n"api.port": 2}', {}, /json:2: api.port is also set at .*json:1/],
    ['{\n"reads": "public"\n"writes": "token"}', {}, /json:3: not JSON: comma expected/],
    ['', {}, /not JSON/],
    ['[]', {}, /expected a JSON object/],
    [Buffer.from('{\r\n"mysql.password": "pä"}', 'latin1'), {}, /json:2: .*save it as UTF-8/],
    [Buffer.from('{}', 'utf16le'), {}, /json:1: .*NUL bytes; save it as UTF-8/],
    ['{}', { env: { SKEIN_REEDS: 'public' } }, /SKEIN_REEDS: unknown setting/],
    ['{}', { env: { SKEIN_API_PORT: '' } }, /SKEIN_API_PORT: api.port: .*expected number/],
    ['{}', { set: ['nginx.workers=2.5'] }, /--set: nginx.workers/],
    ['{}', { set: ['cache.nodes=a:1,b'] }, /cache.nodes: expected HOST:PORT/],
    ['{}', { set: ['reads'] }, /expected KEY=VALUE/],
    ['{}', { set: ['reads=all', 'nope=1'] }, /unknown setting nope\n.*reads/],
  ];
  for (const [content, sources, message] of cases) t.throws(() => load(content, sources), message);
  t.throws(() => loadSettings({}), /secret is required.*SKEIN_SECRET\n.*SKEIN_ADMIN_TOKEN/);
  t.throws(() => loadSettings({ file: `${file}.absent` }), /cannot read the settings in/);
});

t.test('the variables of the tools are not settings', async (t) => {
  const others = { SKEIN_NGINX: '/bin/nginx', SKEIN_TEST_SEED: '1', HOME: '/' };
  t.strictSame(load('{}', { env: others }), load('{}'));
});

t.test('every setting has a variable of its own and a line in the manual', async (t) => {
  const manual = readFileSync(`${checkout}docs/running/settings.md`, 'utf8');
  for (const key of settingKeys) {
    t.equal(similarKey(variableFor(key).slice('SKEIN_'.length)), key);
    t.ok(manual.includes(`\`${key}\``), `${key} is documented`);
  }
});

t.test('the example loads', async (t) => {
  t.equal(loadSettings({ file: `${checkout}conf/skein.example.json`, env }).writes, 'service');
});

t.test('a bad setting stops serve, and a secret is not echoed', async (t) => {
  const { code, stderr } = await runSkein(['serve', '--set', 'secret=hunter2'], { env });
  t.equal(code, 1);
  t.match(stderr, /^skein: --set: secret: /);
  lacks(t, stderr, 'hunter2');
});
