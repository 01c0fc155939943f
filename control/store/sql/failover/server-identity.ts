import { createHash } from 'node:crypto';
import { outage } from '../failures.js';
import { readGaleraNode, type GaleraNode } from '../connection/galera.js';
import type { Sql } from '../connection/session.js';

/** Which server a connection has reached. All nodes of a Galera cluster count as one. */
export interface ServerIdentity {
  /** Outlasts a restart. It takes more than a server_id, which copies of a server share. */
  id: string;
  /** Differs even between two servers that are alike in all but when they started. */
  run: string;
  /** UUID_SHORT, which counts up from the second of the server's start, times 2^24. */
  counter: bigint;
  /** For people. */
  name: string;
  galera?: GaleraNode;
}

/** Half of what lies between the counters of servers that started a second apart. */
const NEAR = 2n ** 23n;

const digest = (facts: unknown[]): string =>
  createHash('sha256').update(JSON.stringify(facts)).digest('hex').slice(0, 16);

/** `known` spares the question about Galera, which is costly, if it is the answer. */
export async function identifyServer(
  sql: Pick<Sql, 'rows'>,
  known: ServerIdentity | undefined,
): Promise<ServerIdentity> {
  const [[short, ...facts] = []] = await sql.rows<unknown[]>(
    'SELECT UUID_SHORT(), @@hostname, @@port, @@server_id, @@datadir ' +
      '/*!80000 , @@server_uuid */',
  );
  const id = digest(facts);
  const counter = BigInt(String(short));
  if (known?.id === id && counter > known.counter - NEAR && counter < known.counter + NEAR) {
    return { ...known, counter };
  }
  const galera = await readGaleraNode(sql);
  const name = `${String(facts[0])}:${String(facts[1])}`;
  if (!galera) return { id, run: `${id}:${counter >> 24n}`, counter, name };
  if (!galera.ready) throw outage("the node is outside Galera's primary component");
  const cluster = digest([galera.cluster]);
  return { id: cluster, run: cluster, counter, name: `the cluster ${galera.cluster}`, galera };
}

export async function isReadOnly(sql: Pick<Sql, 'rows'>): Promise<boolean> {
  const [[readOnly] = []] = await sql.rows<unknown[]>('SELECT @@global.read_only');
  return !['0', 'OFF'].includes(String(readOnly));
}
