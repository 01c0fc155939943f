import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { loadSettings } from '../../../dist/base/settings/load.js';
import { fits } from '../../harness/assert.js';
import { mintToken } from '../../harness/http.js';
import { scratchDirectory } from '../../harness/scratch.js';
import { startStack, until } from '../../harness/stack.js';

const NEW = 'the new sécret, of some length';
const OLD = 'the old secret, of some length';
const env = { SKEIN_SECRET: OLD, SKEIN_ADMIN_TOKEN: 'an-admin-token-for-tests' };
const folder = scratchDirectory();
let files = 0;

function fileOf(content) {
  const file = join(folder, `file-${files++}`);
  writeFileSync(file, content);
  return file;
}

t.test('each secret can come from a file, less one final line break', async (t) => {
  const { secret, secondarySecret, admin, mysql } = loadSettings({
    file: fileOf(JSON.stringify({ secretFile: fileOf(`${NEW}\n`) })),
    env: { SKEIN_ADMIN_TOKEN_FILE: fileOf('the-token-of-the-admin\r\n') },
    set: [`secondarySecretFile=${fileOf(OLD)}`, `mysql.passwordFile=${fileOf(' 007 \n')}`],
  });
  t.strictSame(
    [secret, secondarySecret, admin.token, mysql.password],
    [NEW, OLD, 'the-token-of-the-admin', ' 007 '],
  );
});

t.test('the module reads the same file, unless it is given its own', async (t) => {
  const file = fileOf(NEW);
  const nginxFile = (...set) => loadSettings({ env, set }).nginx.secretFile;
  t.equal(nginxFile(`secretFile=${file}`), file);
  t.equal(nginxFile('nginx.secretFile=/etc/own', `secretFile=${file}`), '/etc/own');
});

t.test('a later source overrides either form', async (t) => {
  t.equal(loadSettings({ env, set: [`secretFile=${fileOf(NEW)}`] }).secret, NEW);
  const file = fileOf(JSON.stringify({ secretFile: join(folder, 'absent') }));
  t.equal(loadSettings({ file, env }).secret, OLD, 'and the overridden file is not read');
});

t.test('a bad file is named, and its content is not shown', async (t) => {
  const cases = [
    [join(folder, 'absent'), /--set: secretFile: ENOENT.*absent/],
    ['', /expected the name of a file/],
    [folder, /is not a file/],
    [fileOf('x'.repeat(5000)), /at most 4096 bytes/],
    [fileOf('hunter2'), /^(?!.*hunter2).*file-\d+: secret: .*16/],
    [fileOf(`${NEW}\n\n`), /must not end in a line break/],
    [fileOf(`\ufeff${NEW}`), /no byte order mark/],
    [fileOf(Buffer.from(OLD, 'utf16le')), /as UTF-8/],
    [fileOf(Buffer.from(NEW, 'latin1')), /as UTF-8/],
  ];
  for (const [file, message] of cases) {
    t.throws(() => loadSettings({ env, set: [`secretFile=${file}`] }), message);
  }
  const both = { ...env, SKEIN_SECRET_FILE: fileOf(NEW) };
  t.throws(() => loadSettings({ env: both }), /SKEIN_SECRET_FILE: .*also set \(SKEIN_SECRET\)/);
});

t.test('the service and the module accept two secrets, and no third', async (t) => {
  const files = { secretFile: fileOf(`${NEW}\n`), secondarySecretFile: fileOf(OLD) };
  const stack = await startStack(t, { set: { reads: 'owner', writes: 'token', ...files } });
  await stack.post('/1.1/friendships/create.json', { as: 2, form: { user_id: 1 } });
  const path = '/1.1/followers/ids.json?user_id=1';

  for (const secret of [NEW, OLD]) {
    const token = mintToken(secret, 1);
    t.strictSame((await stack.direct.get(path, { token })).json.ids, [2]);
    const page = await until(async () => {
      const reply = await stack.get(path, { token });
      return ['hit', 'local'].includes(reply.headers['x-skein-cache']) && reply;
    }, 'the module to answer');
    t.strictSame(page.json.ids, [2]);
    const expired = await stack.get(path, { token: mintToken(secret, 1, { exp: 1 }) });
    fits(t, expired, { status: 401, text: /exp.* claim/ });
  }
  const token = mintToken('a secret that was never set', 1);
  t.equal((await stack.get(path, { token })).status, 401);
  t.equal((await stack.direct.get(path, { token })).status, 401);
});
