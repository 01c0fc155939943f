import type { Logger } from 'pino';
import { Batcher } from '../concurrency/batcher.js';
import { Connection } from './connection.js';
import { unreadableQueue, type BrokerSettings } from './queues.js';

const ANSWER_MS = 1000;

interface Counts {
  ready: number;
  workers: number;
  unreadable: number;
}

/** Counts the queues on a connection of its own: a broker that blocks a publisher hears no more of it. */
export class Census {
  private connection?: Connection;
  private readonly rounds = new Batcher<undefined, Counts | undefined>(
    async (askers) => {
      const counts = await this.ask().catch(() => undefined);
      return askers.map(() => counts);
    },
    { name: 'reports' },
  );

  constructor(
    private readonly settings: BrokerSettings,
    private readonly log: Logger,
  ) {}

  /** Undefined if the broker does not answer. */
  count(): Promise<Counts | undefined> {
    return this.rounds.add(undefined);
  }

  async close(): Promise<void> {
    await this.connection?.close();
  }

  private async ask(): Promise<Counts> {
    if (!this.connection || this.connection.ended.aborted) {
      this.connection = await Connection.open(this.settings, this.log);
    }
    const { connection } = this;
    const timer = setTimeout(() => connection.destroy('no answer'), ANSWER_MS);
    try {
      const posts = await connection.channel.checkQueue(this.settings.queue);
      const { messageCount } = await connection.channel.checkQueue(unreadableQueue(this.settings));
      return { ready: posts.messageCount, workers: posts.consumerCount, unreadable: messageCount };
    } finally {
      clearTimeout(timer);
    }
  }
}
