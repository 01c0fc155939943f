// Only MySQL has an RSA key for passwords, so only .ci/mysql runs this.
import { generateKeyPairSync } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { migrate, SCHEMA_VERSION } from '../../../dist/store/sql/migrations/migrate.js';
import { fits } from '../../harness/assert.js';
import { startDatabase } from './database.js';

const { settingsWith, folder, root } = await startDatabase(t);

t.test('a named key is used', async (t) => {
  const other = join(folder, 'other.pem');
  const { publicKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  writeFileSync(other, publicKey.export({ type: 'spki', format: 'pem' }));
  // Empties the server's cache of passwords, which spares the key.
  await root('FLUSH PRIVILEGES');
  await t.rejects(migrate(settingsWith({ publicKeyFile: other })), /Access denied/);
  const own = join(folder, 'mysql/public_key.pem');
  fits(t, await migrate(settingsWith({ publicKeyFile: own })), { to: SCHEMA_VERSION });
});
