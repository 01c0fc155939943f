import type { Duplex } from 'node:stream';
import type mysql from 'mysql2';
import { addressOf, type Listener } from '../../../base/settings/address.js';
import { DATABASE_HOST_RULE, parseDatabaseHost } from '../../../base/settings/database-hosts.js';
import type { Settings } from '../../../base/settings/schema.js';
import { tlsOptions } from './tls.js';

/** A server, and how the driver reaches it. */
export interface Host {
  name: string;
  options: mysql.ConnectionOptions;
}

function hostAt(settings: Settings['mysql'], { host, port }: Listener): Host {
  const { socket, user, password, database } = settings;
  return {
    name: socket ?? addressOf({ host, port }),
    options: {
      ...(socket === undefined ? { host, port } : { socketPath: socket }),
      ...tlsOptions({ ...settings, host, port }),
      user,
      password,
      database,
      charset: 'utf8mb4',
      supportBigNumbers: true,
      bigNumberStrings: true,
      rowsAsArray: true,
      trace: false,
    },
  };
}

/** In order of preference. */
export function hostsOf(settings: Settings['mysql']): Host[] {
  if (settings.hosts.length === 0) return [hostAt(settings, settings)];
  if (settings.socket !== undefined) {
    throw new Error('mysql.hosts cannot be used with mysql.socket');
  }
  return settings.hosts.map((text) => {
    const address = parseDatabaseHost(text);
    if (!address) throw new Error(`mysql.hosts: expected ${DATABASE_HOST_RULE}`);
    return hostAt(settings, address);
  });
}

/** The driver's own `destroy` only half-closes it, and so waits for the server. */
export const socketOf = (connection: mysql.Connection): Duplex =>
  (connection as unknown as { stream: Duplex }).stream;
