import type { Logger } from 'pino';
import { pause } from '../../base/concurrency/time.js';
import type { Publisher } from '../../social/posts/publisher.js';
import type { IdSort } from '../../store/ids/text.js';
import type { Sql } from '../../store/sql/pool.js';
import { Connection } from './connection.js';
import { readDatabaseId, type KnownDatabase } from './database-id.js';
import { findOldQueues, type OldQueue } from './old-queues.js';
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
const UPKEEP_PAUSE_MS = 2000;

/** Where queued posts go. */
export interface Destination {
  writes: Sql;
  publisher: Publisher;
  sort: IdSort;
  /** Throws while this site must refuse writes. */
  checkWritable(): void;
}

/** Moves posts from the queue to the database, one batch at a time, so that they keep their order. */
export class Consumer {
  private subscription?: Subscription;
  /** When this subscription first got past all that had been stored before it. */
  private caughtUpAt = Infinity;
  private tendedAt = 0;
  private mayHaveOldQueues = true;

  constructor(
    private readonly destination: Destination,
    private readonly settings: BrokerSettings,
    private readonly known: KnownDatabase,
    private readonly log: Logger,
    private readonly stopping: AbortSignal,
  ) {}

  get held(): number {
    return this.subscription?.held ?? 0;
  }

  /** To be called again and again. After a failure, all that it held is back in the queue. */
  async step(): Promise<void> {
    try {
      const subscription = this.subscription ?? (await this.subscribe());
      const { connection, queue } = subscription;
      const batch = await subscription.next(IDLE_MS);
      if (batch) await this.store(batch, connection);
      else this.checkCurrent(connection);
      if (connection.ended.aborted) return;
      if (queue === connection.queue) await this.tend(connection);
      else if (!batch) await this.close();
    } catch (error) {
      await this.close();
      await pause(IDLE_MS, this.stopping);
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
    const { destination, log } = this;
    // A worker that cannot write must not become the active one.
    destination.checkWritable();
    const id = await readDatabaseId(destination.writes);
    await destination.publisher.checkBacklog();
    const connection = await Connection.open(this.settings, id, log);
    try {
      // The old queue's posts were accepted first, so they are stored first.
      const old = (await this.oldQueues(connection)).find(this.isNamed);
      if (old?.workers && !old.depth) throw new Error(`Another worker still reads ${old.name}.`);
      const queue = old?.depth ? old.name : connection.queue;
      const subscription = new Subscription(connection, queue, log);
      await subscription.start();
      return (this.subscription = subscription);
    } catch (error) {
      await connection.close();
      throw error;
    }
  }

  private readonly isNamed = ({ name }: OldQueue): boolean => name === this.settings.drainQueue;

  private async oldQueues({ model }: Connection): Promise<OldQueue[]> {
    const found = this.mayHaveOldQueues ? await findOldQueues(model, this.settings) : [];
    this.mayHaveOldQueues = found.length > 0 || this.settings.drainQueue !== undefined;
    return found;
  }

  private checkCurrent(connection: Connection): void {
    connection.endUnlessFor(this.known.id);
    connection.throwIfEnded();
  }

  private async store(batch: Batch, connection: Connection): Promise<void> {
    const { publisher } = this.destination;
    for (const deadline = performance.now() + PATIENCE_MS; ; await pause(RETRY_MS, this.stopping)) {
      this.checkCurrent(connection);
      try {
        await publisher.checkBacklog();
        const fresh = await storeMessages(
          this.destination,
          batch.messages,
          batch.heldSince,
          connection.database,
        );
        batch.acknowledge();
        if (fresh > 0) this.caughtUpAt = Math.min(this.caughtUpAt, performance.now());
        return;
      } catch (error) {
        if (performance.now() > deadline || this.stopping.aborted) throw error;
      }
    }
  }

  private async tend(connection: Connection): Promise<void> {
    const now = performance.now();
    if (now - this.tendedAt < UPKEEP_PAUSE_MS) return;
    this.tendedAt = now;
    const old = (await this.oldQueues(connection)).filter(({ depth }) => depth > 0);
    // A service that is not yet upgraded has added to it.
    if (old.some(this.isNamed)) return this.close();
    // An outcome is all that keeps a redelivery from being stored again, and a message may wait for
    // any time. But those with outcomes are at the head of a queue: past them, none is left.
    if (old.length > 0 || now - this.caughtUpAt < ACKNOWLEDGED_MS) return;
    await pruneOutcomes(this.destination.writes);
  }
}
