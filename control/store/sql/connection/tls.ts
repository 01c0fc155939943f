import { createPublicKey, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { createSecureContext } from 'node:tls';
import type { ConnectionOptions } from 'mysql2';
import { messageOf } from '../../../base/errors.js';
import type { Settings } from '../../../base/settings/schema.js';

type MysqlSettings = Settings['mysql'];
const FILES = ['tlsCaFile', 'tlsCertFile', 'tlsKeyFile'] as const;

/** The driver's options for TLS, in which the server's chain and name are always verified. */
export function tlsOptions(settings: MysqlSettings): ConnectionOptions {
  if (!settings.tls) {
    const idle = FILES.find((name) => settings[name] !== undefined);
    if (idle) throw new Error(`mysql.${idle} needs mysql.tls to be true`);
    return passwordOptions(settings);
  }
  if (settings.socket !== undefined) {
    throw new Error('mysql.tls needs mysql.host, and cannot be used with mysql.socket');
  }
  if ((settings.tlsCertFile === undefined) !== (settings.tlsKeyFile === undefined)) {
    throw new Error('mysql.tlsCertFile and mysql.tlsKeyFile must be set together');
  }
  const [ca, cert, key] = FILES.map((name) => readPem(settings, name));
  try {
    createSecureContext({ cert, key });
  } catch (cause) {
    throw new Error(`mysql.tlsKeyFile is not the certificate's key: ${messageOf(cause)}`, {
      cause,
    });
  }
  return {
    ssl: { ca, cert, key, rejectUnauthorized: true, verifyIdentity: true },
    stream: () => namedSocket(settings),
  };
}

/**
 * Without TLS, MySQL takes a password only under its RSA key. Whoever is on the way could answer a
 * request for that key with their own, so it is asked for on loopback alone.
 */
function passwordOptions(settings: MysqlSettings): ConnectionOptions {
  return {
    serverPublicKey: readPem(settings, 'publicKeyFile'),
    allowPublicKeyRetrieval: /^(?:localhost|::1|127(?:\.\d+){3})$/.test(settings.host),
  };
}

function readPem(
  settings: MysqlSettings,
  name: (typeof FILES)[number] | 'publicKeyFile',
): string | undefined {
  const file = settings[name];
  if (file === undefined) return undefined;
  try {
    const pem = readFileSync(file, 'utf8');
    // Node would skip an authority that it cannot parse, and then blame the server.
    if (name === 'publicKeyFile') createPublicKey(pem);
    else if (name !== 'tlsKeyFile') new X509Certificate(pem);
    return pem;
  } catch (cause) {
    throw new Error(`mysql.${name}: cannot read ${file} as PEM: ${messageOf(cause)}`, { cause });
  }
}

/**
 * For an IP address mysql2 gives Node no name to verify. Node then takes the socket's `_host`,
 * which it sets only after a DNS lookup, and failing that accepts a certificate for "localhost".
 */
function namedSocket({ host, port }: MysqlSettings) {
  return Object.assign(connect({ host, port, noDelay: true, keepAlive: true }), { _host: host });
}
