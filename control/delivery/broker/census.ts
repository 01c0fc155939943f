import type { Logger } from 'pino';
import { Batcher } from '../../base/concurrency/batcher.js';
import { Connection } from './connection.js';
import type { KnownDatabase } from './database-id.js';
import { findOldQueues, type OldQueue } from './old-queues.js';
import { unreadableQueue, type BrokerSettings } from './queues.js';

const ANSWER_MS = 1000;

interface Counts {
  /** Empty unless somebody asked for them. */
  old: OldQueue[];
  ready: number;
  workers: number;
  unreadable: number;
}

/** Counts the queues on a connection of its own: a broker that blocks a publisher hears no more of it. */
export class Census {
  private connection?: Connection;
  private readonly rounds = new Batcher<boolean, Counts | undefined>(
    async (askers) => {
      const counts = await this.ask(askers.includes(true)).catch(() => undefined);
      return askers.map(() => counts);
    },
    { name: 'reports' },
  );

  constructor(
    private readonly settings: BrokerSettings,
    private readonly database: KnownDatabase,
    private readonly log: Logger,
  ) {}

  /** Undefined if the broker does not answer. */
  count({ withOld = false } = {}): Promise<Counts | undefined> {
    return this.rounds.add(withOld);
  }

  async close(): Promise<void> {
    await this.connection?.close();
  }

  private async ask(withOld: boolean): Promise<Counts | undefined> {
    const { id } = this.database;
    if (id === undefined) return undefined;
    this.connection?.endUnlessFor(id);
    if (!this.connection || this.connection.ended.aborted) {
      this.connection = await Connection.open(this.settings, id, this.log);
    }
    const { connection } = this;
    const { channel, queue } = connection;
    const timer = setTimeout(() => connection.destroy('no answer'), ANSWER_MS);
    try {
      const { messageCount: ready, consumerCount: workers } = await channel.checkQueue(queue);
      const { messageCount: unreadable } = await channel.checkQueue(unreadableQueue(queue));
      const old = withOld ? await findOldQueues(connection.model, this.settings) : [];
      return { ready, workers, unreadable, old };
    } finally {
      clearTimeout(timer);
    }
  }
}
