import mysql2 from 'mysql2';
import type { Settings } from '../../base/settings/schema.js';

/** The tables that each site has for itself, as a statement on its own server names them. */
export interface SiteTables {
  state: string;
  hotLists: string;
  feedDates: string;
  jobs: string;
}

/** Where a site's data is. */
export interface Site {
  /** Undefined for a site whose tables are in the main schema. */
  name: string | undefined;
  schema: string;
  hasReplica: boolean;
  /** The server that the site reads: its replica, or else the primary. */
  server: Settings['mysql'];
  tables: SiteTables;
}

const tablesIn = (prefix: string): SiteTables => ({
  state: `${prefix}site_state`,
  hotLists: `${prefix}hot_lists`,
  feedDates: `${prefix}feed_dates`,
  jobs: `${prefix}jobs`,
});

export const MAIN_TABLES = tablesIn('');

function replicaOf({ mysql, replica }: Settings): Settings['mysql'] | undefined {
  const { host, port, socket, user = mysql.user, password = mysql.password } = replica;
  if (host === undefined && socket === undefined) return undefined;
  const server = { ...mysql, hosts: [], host: host ?? 'localhost', port, socket, user, password };
  if (socket === undefined) return server;
  // TLS is for the way to the primary, then.
  const files = { tlsCaFile: undefined, tlsCertFile: undefined, tlsKeyFile: undefined };
  return { ...server, ...files, tls: false };
}

export function siteOf(settings: Settings): Site {
  const { mysql, site } = settings;
  const { name } = site;
  const replica = replicaOf(settings);
  const schema = name === undefined ? mysql.database : (site.database ?? `${mysql.database}_site`);
  return {
    name,
    schema,
    hasReplica: replica !== undefined,
    server: replica ?? mysql,
    tables: name === undefined ? MAIN_TABLES : tablesIn(`${mysql2.escapeId(schema, true)}.`),
  };
}
