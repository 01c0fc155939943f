import { joinable } from '../../../base/concurrency/coalescer.js';
import { within } from '../../../base/concurrency/time.js';
import { outage } from '../failures.js';
import { logMove, type Follower } from './moves.js';
import type { Host } from '../connection/hosts.js';
import { LoneConnection } from '../connection/lone-connection.js';
import { identifyServer, isReadOnly, type ServerIdentity } from './server-identity.js';
import type { Sql } from '../connection/session.js';

const LOOK_EVERY_MS = 500;
const LOOK_TIMEOUT_MS = 3000;
/** Without a sign of life for this long, the process may have slept through a switchover. */
const STALL_MS = 1500;
/** By this long after an address has gone to another server, every process has followed it. */
export const SWITCHOVER_MS = 2000;
/** A name's resolvers can disagree for a while. This long with one answer is a real return. */
const STEADY_MS = 5000;

/**
 * Which server a host's address leads to. A proxy or a DNS name moves only new connections, so each
 * new one is identified, and one is opened twice a second just for that. All pools share this, and
 * cut their connections when it finds another server.
 */
export class Endpoint {
  private closed = false;
  private server: ServerIdentity | undefined;
  /** As the server was when it was first seen. */
  private readOnly = false;
  private readonly leftRuns = new Set<string>();
  private seenAt = -Infinity;
  private awakeAt = performance.now();
  private waking: Promise<void> | undefined;
  private onlooker: LoneConnection | undefined;
  private readonly timer = setInterval(
    () => void (this.afterStall() ?? this.look()),
    LOOK_EVERY_MS,
  ).unref();

  constructor(
    readonly host: Host,
    private readonly tellAll: Follower,
  ) {}

  close(): void {
    this.closed = true;
    clearInterval(this.timer);
    this.onlooker?.hangUp();
  }

  /** What to wait for before an open connection is used. Nothing, unless the process has stalled. */
  afterStall(): Promise<void> | undefined {
    const now = performance.now();
    if (now - this.awakeAt > STALL_MS) {
      // A look that is under way may have been answered before the stall.
      this.waking ??= Promise.resolve(this.onlooker && this.look())
        .then(() => this.look())
        .finally(() => (this.waking = undefined));
    }
    this.awakeAt = now;
    return this.waking;
  }

  /** Never fails: where no new connection can be had, the open ones are all there is to go by. */
  readonly look = joinable(async () => {
    if (this.closed) return;
    const connection = (this.onlooker = new LoneConnection(this.host));
    await within(LOOK_TIMEOUT_MS, this.admit(connection)).catch(() => undefined);
    connection.hangUp();
    this.onlooker = undefined;
  });

  /** Throws unless a new connection is on the server in use, or on one that now becomes it. */
  async admit(sql: Pick<Sql, 'rows'>): Promise<ServerIdentity> {
    const found = await identifyServer(sql, this.server);
    const readOnly = found.run === this.server?.run ? this.readOnly : await isReadOnly(sql);
    const objection = this.objectionTo(found, readOnly);
    if (objection) throw outage(`${this.host.name} now leads to ${found.name}, which ${objection}`);
    const old = this.server;
    this.server = found;
    this.readOnly = readOnly;
    this.seenAt = performance.now();
    if (old && old.run !== found.run) this.move(old, found);
    return found;
  }

  private objectionTo({ id, run, galera }: ServerIdentity, readOnly: boolean): string | undefined {
    if (this.server && this.server.id !== id && readOnly && !this.readOnly) return 'is read-only';
    // As a node is run for an upgrade. What it took would never reach the others.
    if (this.server?.galera && !galera) return 'runs without Galera';
    const isFlapping = this.leftRuns.has(run) && performance.now() - this.seenAt < STEADY_MS;
    return isFlapping ? 'it had left before' : undefined;
  }

  private move(from: ServerIdentity, to: ServerIdentity): void {
    const reason =
      from.id === to.id
        ? `${this.host.name} has restarted`
        : `${this.host.name} now leads to another server, ${to.name}`;
    this.leftRuns.add(from.run).delete(to.run);
    logMove(reason);
    this.tellAll(reason);
  }
}
