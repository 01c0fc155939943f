// MySQL, which .ci/mysql puts on PATH, wants a password under its RSA key. MariaDB does not.
import { generateKeyPairSync } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { migrate, SCHEMA_VERSION } from '../../dist/sql/migrate.js';
import { tlsOptions } from '../../dist/sql/tls.js';
import { fits } from '../harness/assert.js';
import { startDatabase } from './database.js';

const { settingsWith, folder, isMysql, root } = await startDatabase(t);

t.test('a password is taken on loopback with no further setting', async (t) => {
  fits(t, await migrate(settingsWith({})), { to: SCHEMA_VERSION });
});

t.test('the key is never asked for across a network', async (t) => {
  for (const host of ['db.example.org', '10.0.0.1', '127.0.0.1.example.org']) {
    t.equal(tlsOptions(settingsWith({ host })).allowPublicKeyRetrieval, false, host);
  }
});

t.test('a named key is used', { skip: !isMysql && 'MySQL only' }, async (t) => {
  const other = join(folder, 'other.pem');
  const { publicKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  writeFileSync(other, publicKey.export({ type: 'spki', format: 'pem' }));
  // Empties the server's cache of passwords, which spares the key.
  await root('FLUSH PRIVILEGES');
  await t.rejects(migrate(settingsWith({ publicKeyFile: other })), /Access denied/);
  const own = join(folder, 'mysql/public_key.pem');
  fits(t, await migrate(settingsWith({ publicKeyFile: own })), { to: SCHEMA_VERSION });
});

t.test('a file that holds no key is named', async (t) => {
  const publicKeyFile = join(folder, 'text');
  writeFileSync(publicKeyFile, 'text');
  t.throws(() => tlsOptions(settingsWith({ publicKeyFile })), /mysql.publicKeyFile: cannot read/);
});
