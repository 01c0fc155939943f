import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import t from 'tap';
import { migrate } from '../../../dist/store/sql/migrations/migrate.js';
import { SqlPool } from '../../../dist/store/sql/pool.js';
import { scratchDirectory } from '../../harness/scratch.js';
import { startDatabase as startServer } from './database.js';

const folder = scratchDirectory();

function certificate(name, issuer, altName) {
  const [cert, key] = ['pem', 'key'].map((ending) => join(folder, `${name}.${ending}`));
  const args = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2'.split(' ');
  args.push('-subj', `/CN=${name}`, '-out', cert, '-keyout', key);
  if (issuer) args.push('-CA', issuer.cert, '-CAkey', issuer.key);
  if (issuer) args.push('-addext', 'basicConstraints=CA:FALSE');
  if (altName) args.push('-addext', `subjectAltName=${altName}`);
  execFileSync('openssl', args, { stdio: 'pipe' });
  return { cert, key };
}

const authority = certificate('authority');
const stranger = certificate('stranger');
const client = certificate('client', authority);

/** Starts a server with that certificate, if any, and returns a maker of settings for it. */
async function startDatabase(t, own) {
  const flags = own
    ? [`--ssl-ca=${authority.cert}`, `--ssl-cert=${own.cert}`, `--ssl-key=${own.key}`]
    : ['--skip-ssl'];
  const { settingsWith, root } = await startServer(t, flags);
  await root("CREATE USER certified IDENTIFIED BY 'password' REQUIRE X509");
  await root('GRANT ALL ON skein.* TO certified');
  return (changes) => settingsWith({ tls: true, tlsCaFile: authority.cert, ...changes });
}

async function cipherOf(settings) {
  const pool = new SqlPool(settings, {
    connections: 2,
    isolation: 'READ COMMITTED',
    timeoutMs: 20_000,
  });
  try {
    return (await pool.rows("SHOW SESSION STATUS LIKE 'Ssl_cipher'"))[0][1];
  } finally {
    await pool.close();
  }
}

t.test('a server certified for its address', async (t) => {
  const settings = await startDatabase(t, certificate('by-address', authority, 'IP:127.0.0.1'));
  t.match(await cipherOf(settings()), /AES|CHACHA/);
  t.equal(await cipherOf(settings({ tls: false, tlsCaFile: undefined })), '');
  await t.rejects(cipherOf(settings({ host: 'localhost' })), /does not match/);
  await t.rejects(cipherOf(settings({ tlsCaFile: stranger.cert })), /certificate/);
  await t.rejects(cipherOf(settings({ tlsCaFile: undefined })), /certificate/);

  await t.rejects(cipherOf(settings({ user: 'certified' })), /Access denied/);
  const pair = { tlsCertFile: client.cert, tlsKeyFile: client.key };
  const { from, to } = await migrate(settings({ user: 'certified', ...pair }));
  t.ok(to > from, 'a client certificate lets the account in');

  const mistakes = [
    [{ tls: false }, /mysql.tlsCaFile needs mysql.tls/],
    [{ socket: join(folder, 'socket') }, /cannot be used with mysql.socket/],
    [{ tlsCaFile: join(folder, 'absent') }, /mysql.tlsCaFile: cannot read .*ENOENT/],
    [{ tlsCaFile: authority.key }, /mysql.tlsCaFile: cannot read .* as PEM/],
    [{ tlsCertFile: client.cert }, /must be set together/],
    [{ ...pair, tlsKeyFile: stranger.key }, /not the certificate's key/],
  ];
  for (const [changes, message] of mistakes) await t.rejects(cipherOf(settings(changes)), message);
});

t.test('a server certified for its name', async (t) => {
  const settings = await startDatabase(t, certificate('by-name', authority, 'DNS:localhost'));
  t.match(await cipherOf(settings({ host: 'localhost' })), /AES|CHACHA/);
  await t.rejects(cipherOf(settings({ host: '127.0.0.1' })), /does not match/);

  const [byAddress, byName] = ['127.0.0.1', 'localhost'].map(
    (host) => `${host}:${settings().port}`,
  );
  t.match(await cipherOf(settings({ hosts: [byAddress, byName] })), /AES|CHACHA/);
  await t.rejects(cipherOf(settings({ host: 'localhost', hosts: byAddress })), /does not match/);
});

t.test('a server without TLS is refused', async (t) => {
  const settings = await startDatabase(t);
  await t.rejects(cipherOf(settings()), /does not support secure/);
});
