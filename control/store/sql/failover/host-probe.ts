import { joinable } from '../../../base/concurrency/coalescer.js';
import { errnoOf, reasonOf } from '../failures.js';
import { readGaleraNode, type GaleraNode } from '../connection/galera.js';
import type { Host } from '../connection/hosts.js';
import { LoneConnection } from '../connection/lone-connection.js';
import { isReadOnly } from './server-identity.js';

const TICK_MS = 250;
/** Ticks and not time, so that a stall of this process is not blamed on the host. */
const SILENT_TICKS = 12;
/** Out of connections: in all, or for the account. */
const FULL = new Set([1040, 1203, 1226]);

export interface Fault {
  /** A silent host may be frozen or only swamped. A full one is alive. */
  state: 'unfit' | 'silent' | 'full';
  reason: string;
  errno?: number;
  galera?: GaleraNode;
}

export const CLOSED: Fault = { state: 'unfit', reason: 'the pool is closed' };

export type Health = Fault | { state: 'works'; galera: GaleraNode | undefined };

/** Asks a host how it is, on a connection of its own that no slow query or busy pool holds up. */
export class HostProbe {
  private connection: LoneConnection | undefined;
  private interrupt: ((health: Health) => void) | undefined;

  constructor(readonly host: Host) {}

  readonly check = joinable(() => this.askInTime());

  close(): void {
    this.interrupt?.(CLOSED);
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
    const connection = (this.connection ??= new LoneConnection(this.host));
    const galera = await readGaleraNode(connection);
    if (galera && !galera.ready) {
      return { state: 'unfit', reason: "it is outside Galera's primary component", galera };
    }
    if (await isReadOnly(connection)) return { state: 'unfit', reason: 'it is read-only', galera };
    return { state: 'works', galera };
  }

  private hangUp(): void {
    this.connection?.hangUp();
    this.connection = undefined;
  }
}
