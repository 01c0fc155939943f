import { startRoutine, type Routine } from '../concurrency/routine.js';
import type { Engine } from '../engine.js';
import { Census } from './census.js';
import { Consumer } from './consumer.js';
import { Intake, type IntakeState } from './intake.js';
import type { BrokerSettings } from './queues.js';

const RECONNECT_MS = 500;

/** The counts are null while the broker does not answer. */
export interface BrokerReport {
  state: IntakeState;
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
  private readonly consumer: Consumer;
  private readonly census: Census;
  private readonly routines: Routine[] = [];
  private readonly stopping = new AbortController();

  private constructor(
    private readonly engine: Engine,
    settings: BrokerSettings,
  ) {
    this.intake = new Intake(settings, engine.log);
    this.consumer = new Consumer(engine, settings, this.stopping.signal);
    this.census = new Census(settings, engine.log);
  }

  /** Undefined if none is set. */
  static of(engine: Engine): Broker | undefined {
    const { url, ...rest } = engine.settings.broker;
    return url === undefined ? undefined : new Broker(engine, { url, ...rest });
  }

  /** Resolves after one try, whatever came of it. Needs no database. */
  async startIntake(): Promise<void> {
    await this.intake.connect().catch(() => undefined);
    this.repeat('Reaching the broker', RECONNECT_MS, () => this.intake.connect());
  }

  onEngineStarted(): void {
    this.engineStarted = true;
    if (!this.engine.settings.broker.consume) return;
    this.repeat('Storing queued posts', 0, () => this.consumer.step());
  }

  async report(): Promise<BrokerReport> {
    const { state } = this.intake;
    const counts = state === 'down' ? undefined : await this.census.count();
    if (!counts) return { state, depth: null, workers: null, unreadable: null };
    const { ready, workers, unreadable } = counts;
    return { state, depth: ready + this.consumer.held, workers, unreadable };
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await Promise.all(this.routines.map((routine) => routine.stop()));
    await Promise.all([this.intake.close(), this.consumer.close(), this.census.close()]);
  }

  private repeat(name: string, pauseMs: number, step: () => Promise<void>): void {
    this.routines.push(startRoutine(name, pauseMs, this.engine.log, step));
  }
}
