import type { Logger } from 'pino';
import { startRoutine, type Routine } from '../../base/concurrency/routine.js';
import { Census } from './census.js';
import { Consumer, type Destination } from './consumer.js';
import type { KnownDatabase } from './database-id.js';
import { Intake, type IntakeState } from './intake.js';
import type { OldQueue } from './old-queues.js';
import { queueOf, type BrokerSettings } from './queues.js';

const RECONNECT_MS = 500;
const IDENTIFYING_PAUSE_MS = 1000;

/** The counts are null while the broker does not answer. */
export interface BrokerReport {
  state: IntakeState;
  /** Null until this process knows its database. */
  queue: string | null;
  /** Requests that await their outcome, less those in the hands of another process. */
  depth: number | null;
  workers: number | null;
  unreadable: number | null;
}

/**
 * request → Intake → RabbitMQ → Subscription → Consumer → group commit: posts and outcomes
 *             202 ← confirm       acknowledge ←
 */
export class Broker {
  readonly intake: Intake;
  /** Until then, the service takes queued posts and nothing else. */
  engineStarted = false;
  private takesPosts = false;
  private readonly consumer: Consumer;
  private readonly census: Census;
  private readonly routines: Routine[] = [];
  private readonly stopping = new AbortController();

  constructor(
    private readonly settings: BrokerSettings,
    private readonly database: KnownDatabase,
    destination: Destination,
    private readonly log: Logger,
  ) {
    this.intake = new Intake(settings, database, log);
    this.consumer = new Consumer(destination, settings, database, log, this.stopping.signal);
    this.census = new Census(settings, database, log);
  }

  /** Resolves after one try, whatever came of it. Needs no database, if it has met it before. */
  async startIntake(): Promise<void> {
    this.takesPosts = true;
    this.database.keepsNote = true;
    await this.tryOnce();
    this.repeat('Reaching the broker', RECONNECT_MS, () => this.intake.connect());
  }

  /** Resolves once posts are taken, unless the broker is away. */
  async onEngineStarted(): Promise<void> {
    await this.tryOnce();
    this.repeat("Noting the database's id", IDENTIFYING_PAUSE_MS, () => this.database.refresh());
    this.engineStarted = true;
    if (!this.settings.consume) return;
    this.repeat('Storing queued posts', 0, () => this.consumer.step());
  }

  async report(): Promise<BrokerReport> {
    const { state } = this.intake;
    const { id } = this.database;
    const queue = id === undefined ? null : queueOf(this.settings, id);
    const counts = state === 'down' ? undefined : await this.census.count();
    if (!counts) return { state, queue, depth: null, workers: null, unreadable: null };
    const { ready, workers, unreadable } = counts;
    return { state, queue, depth: ready + this.consumer.held, workers, unreadable };
  }

  /** Undefined if the broker does not answer. */
  async oldQueues(): Promise<OldQueue[] | undefined> {
    if (this.intake.state === 'down') return undefined;
    return (await this.census.count({ withOld: true }))?.old;
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await Promise.all(this.routines.map((routine) => routine.stop()));
    await Promise.all([this.intake.close(), this.consumer.close(), this.census.close()]);
  }

  /** The routines log what fails here. */
  private async tryOnce(): Promise<void> {
    await this.database.refresh().catch(() => undefined);
    if (this.takesPosts) await this.intake.connect().catch(() => undefined);
  }

  private repeat(name: string, pauseMs: number, step: () => Promise<void>): void {
    this.routines.push(startRoutine(name, pauseMs, this.log, step));
  }
}
