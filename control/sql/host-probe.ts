import mysql from 'mysql2';
import { errnoOf, reasonOf } from './failures.js';
import { readGaleraNode, type GaleraNode } from './galera.js';
import { socketOf, type Host } from './hosts.js';

const TICK_MS = 250;
/** Ticks and not time, so that a stall of this process is not blamed on the host. */
const SILENT_TICKS = 12;
const UNKNOWN_VARIABLE = 1193;
/** Out of connections: in all, or for the account. */
const FULL = new Set([1040, 1203, 1226]);

export interface Fault {
  /** A silent host may be frozen or only swamped. A full one is alive. */
  state: 'unfit' | 'silent' | 'full';
  reason: string;
  errno?: number;
  galera?: GaleraNode;
}

export type Health = Fault | { state: 'works'; galera: GaleraNode | undefined };

/** Asks a host how it is, on a connection of its own that no slow query or busy pool holds up. */
export class HostProbe {
  private connection: mysql.Connection | undefined;
  private asking: Promise<Health> | undefined;
  private interrupt: ((health: Health) => void) | undefined;

  constructor(readonly host: Host) {}

  check(): Promise<Health> {
    return (this.asking ??= this.askInTime().finally(() => (this.asking = undefined)));
  }

  close(): void {
    this.interrupt?.({ state: 'unfit', reason: 'the pool is closed' });
    this.hangUp();
  }

  private async askInTime(): Promise<Health> {
    const interrupted = new Promise<Health>((resolve) => (this.interrupt = resolve));
    let ticks = 0;
    const timer = setInterval(() => {
      if (++ticks < SILENT_TICKS) return;
      this.interrupt?.({ state: 'silent', reason: 'it does not answer' });
    }, TICK_MS);
    try {
      for (;;) {
        const isFresh = !this.connection;
        try {
          const health = await Promise.race([interrupted, this.ask()]);
          if (health.state === 'silent') this.hangUp();
          return health;
        } catch (error) {
          this.hangUp();
          // The loss of one old connection says little about the host.
          if (!isFresh) continue;
          const errno = errnoOf(error);
          return { state: FULL.has(errno) ? 'full' : 'unfit', reason: reasonOf(error), errno };
        }
      }
    } finally {
      clearInterval(timer);
    }
  }

  private async ask(): Promise<Health> {
    const isFresh = !this.connection;
    const connection = (this.connection ??= mysql
      .createConnection({ ...this.host.options, connectTimeout: 0 })
      .on('error', () => undefined));
    const rows = async <Row>(sql: string) => (await connection.promise().query(sql))[0] as Row[];
    // A server-wide setting would make the probe wait whenever the cluster does.
    if (isFresh) await rows('SET SESSION wsrep_sync_wait = 0').catch(unlessUnknownVariable);
    const galera = await readGaleraNode({ rows });
    if (galera && !galera.ready) {
      return { state: 'unfit', reason: "it is outside Galera's primary component", galera };
    }
    const [[readOnly] = []] = await rows<unknown[]>('SELECT @@global.read_only');
    if (!['0', 'OFF'].includes(String(readOnly))) {
      return { state: 'unfit', reason: 'it is read-only', galera };
    }
    return { state: 'works', galera };
  }

  private hangUp(): void {
    if (!this.connection) return;
    const socket = socketOf(this.connection);
    // The goodbye spares the server's log an aborted connection.
    this.connection.end(() => undefined);
    socket.destroy();
    this.connection = undefined;
  }
}

function unlessUnknownVariable(error: unknown): void {
  if (errnoOf(error) !== UNKNOWN_VARIABLE) throw error;
}
