// MySQL, which .ci/mysql puts on PATH, wants a password under its RSA key. MariaDB does not.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { migrate, SCHEMA_VERSION } from '../../../dist/store/sql/migrations/migrate.js';
import { tlsOptions } from '../../../dist/store/sql/connection/tls.js';
import { fits } from '../../harness/assert.js';
import { startDatabase } from './database.js';

const { settingsWith, folder } = await startDatabase(t);

t.test('a password is taken on loopback with no further setting', async (t) => {
  fits(t, await migrate(settingsWith({})), { to: SCHEMA_VERSION });
});

t.test('the key is never asked for across a network', async (t) => {
  for (const host of ['db.example.org', '10.0.0.1', '127.0.0.1.example.org']) {
    t.equal(tlsOptions(settingsWith({ host })).allowPublicKeyRetrieval, false, host);
  }
});

t.test('a file that holds no key is named', async (t) => {
  const publicKeyFile = join(folder, 'text');
  writeFileSync(publicKeyFile, 'text');
  t.throws(() => tlsOptions(settingsWith({ publicKeyFile })), /mysql.publicKeyFile: cannot read/);
});
