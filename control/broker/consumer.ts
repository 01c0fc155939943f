import { setTimeout as sleep } from 'node:timers/promises';
import type { Engine } from '../engine.js';
import { Connection } from './connection.js';
import { pruneOutcomes } from './outcomes.js';
import type { BrokerSettings } from './queues.js';
import { storeMessages } from './store.js';
import { Subscription, type Batch } from './subscription.js';

const IDLE_MS = 500;
const RETRY_MS = 250;
/** Then the messages go back, for a worker that is better off, and long before the broker's timeout. */
const PATIENCE_MS = 10_000;
/** By then the broker has an acknowledgement on disk. */
const ACKNOWLEDGED_MS = 30_000;
const PRUNING_PAUSE_MS = 2000;

/** Moves posts from the queue to the database, one batch at a time, so that they keep their order. */
export class Consumer {
  private subscription?: Subscription;
  /** When this subscription first got past all that had been stored before it. */
  private caughtUpAt = Infinity;
  private prunedAt = 0;

  constructor(
    private readonly engine: Engine,
    private readonly settings: BrokerSettings,
    private readonly stopping: AbortSignal,
  ) {}

  get held(): number {
    return this.subscription?.held ?? 0;
  }

  /** To be called again and again. After a failure, all that it held is back in the queue. */
  async step(): Promise<void> {
    try {
      const subscription = this.subscription ?? (await this.subscribe());
      const batch = await subscription.next(IDLE_MS);
      if (batch) await this.store(batch, subscription.connection);
      else subscription.connection.throwIfEnded();
      if (!subscription.connection.ended.aborted) await this.prune();
    } catch (error) {
      await this.close();
      await this.pause(IDLE_MS);
      throw error;
    }
  }

  async close(): Promise<void> {
    const { subscription } = this;
    this.subscription = undefined;
    this.caughtUpAt = Infinity;
    await subscription?.connection.close();
  }

  private async subscribe(): Promise<Subscription> {
    const { database, replica, publisher, log } = this.engine;
    // A worker that cannot write must not become the active one.
    replica?.checkWritable();
    await database.writes.rows('SELECT 1');
    await publisher.checkBacklog();
    this.subscription = new Subscription(
      await Connection.open(this.settings, log),
      this.settings,
      log,
    );
    await this.subscription.start();
    return this.subscription;
  }

  private async store(batch: Batch, connection: Connection): Promise<void> {
    const { publisher } = this.engine;
    for (const deadline = performance.now() + PATIENCE_MS; ; await this.pause(RETRY_MS)) {
      connection.throwIfEnded();
      try {
        await publisher.checkBacklog();
        const fresh = await storeMessages(publisher, batch.messages, batch.heldSince);
        batch.acknowledge();
        if (fresh > 0) this.caughtUpAt = Math.min(this.caughtUpAt, performance.now());
        return;
      } catch (error) {
        if (performance.now() > deadline || this.stopping.aborted) throw error;
      }
    }
  }

  /**
   * An outcome is all that keeps a redelivery from being stored again, and a message may wait for
   * any time. But those with outcomes are at the head of the queue: past them, none is left.
   */
  private async prune(): Promise<void> {
    const now = performance.now();
    if (now - this.caughtUpAt < ACKNOWLEDGED_MS || now - this.prunedAt < PRUNING_PAUSE_MS) return;
    this.prunedAt = now;
    await pruneOutcomes(this.engine.database.writes);
  }

  private pause(ms: number): Promise<void> {
    return sleep(ms, undefined, { signal: this.stopping }).catch(() => undefined);
  }
}
