import { createHash } from 'node:crypto';
import { errnoOf, NO_SUCH_TABLE } from '../failures.js';
import type { Sql } from './session.js';

const NO_CLUSTER_YET = /^[0-]+$/;
const SYNCED = '4';

export interface GaleraNode {
  cluster: string;
  /** Changes with the cluster's members. A node that was cut off keeps an old one for a while. */
  view: string | undefined;
  /** In the primary component, and taking queries. */
  ready: boolean;
  /** Neither catching up nor donating its state. */
  synced: boolean;
}

/** Undefined for a server that is in no Galera cluster. */
export async function readGaleraNode(sql: Pick<Sql, 'rows'>): Promise<GaleraNode | undefined> {
  const status = new Map(
    await sql.rows<[string, string]>(
      "SHOW GLOBAL STATUS WHERE Variable_name IN ('wsrep_cluster_state_uuid', " +
        "'wsrep_cluster_conf_id', 'wsrep_cluster_status', 'wsrep_ready', 'wsrep_local_state')",
    ),
  );
  const cluster = status.get('wsrep_cluster_state_uuid');
  if (!status.has('wsrep_local_state')) return undefined;
  return {
    cluster: cluster ?? '',
    view: status.get('wsrep_cluster_conf_id'),
    ready:
      status.get('wsrep_cluster_status') === 'Primary' &&
      status.get('wsrep_ready') === 'ON' &&
      !NO_CLUSTER_YET.test(cluster ?? '0'),
    synced: status.get('wsrep_local_state') === SYNCED,
  };
}

/**
 * Session variables for a node. Each transaction first waits for all that the cluster has
 * committed. Retries are ours. The origin is the cluster's, above every server_id and below 2^53.
 */
export function galeraVariables({ cluster }: GaleraNode): string {
  const origin = 2 ** 52 + createHash('sha256').update(cluster).digest().readUIntBE(0, 6);
  return `wsrep_sync_wait = 7, wsrep_retry_autocommit = 0, @origin = ${origin}`;
}

/**
 * A lock on a row that stays unchanged means nothing to other nodes, so a follow there could slip
 * past a block here. Every write changes the log's head: holding that from the start makes Galera
 * abort this transaction if any write commits elsewhere meanwhile.
 *
 * The row is changed and changed back, not merely locked. MariaDB 10.11 can deadlock a whole cluster
 * when a transaction commits with a lock on a row that it left alone and another node changed.
 */
export async function excludeOtherNodes(sql: Sql): Promise<void> {
  try {
    await sql.run('UPDATE log_head SET seq = seq + 1 WHERE id = 1');
    await sql.run('UPDATE log_head SET seq = seq - 1 WHERE id = 1');
  } catch (error) {
    // A site's own schema has no log.
    if (errnoOf(error) !== NO_SUCH_TABLE) throw error;
  }
}
