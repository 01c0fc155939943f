import type { ConsumeMessage } from 'amqplib';
import type { Logger } from 'pino';
import type { Connection } from './connection.js';
import { decodeMessage, type Message } from './message.js';
import { unreadableQueue } from './queues.js';

const PREFETCH = 500;
/** Half a group commit, which leaves room in it for direct posts. */
const BATCH_POSTS = 1000;
const BATCH_BYTES = 1_000_000;

export interface Batch {
  messages: Message[];
  /** When the first of them arrived, in Unix milliseconds. */
  heldSince: number;
  acknowledge(): void;
}

/** The queue's messages in order, in batches. None comes while another worker is the active one. */
export class Subscription {
  private readonly deliveries: { delivery: ConsumeMessage; arrived: number }[] = [];
  private taken = 0;
  private wake?: () => void;

  constructor(
    readonly connection: Connection,
    readonly queue: string,
    private readonly log: Logger,
  ) {}

  /** Delivered, and not yet acknowledged. */
  get held(): number {
    return this.connection.ended.aborted ? 0 : this.deliveries.length + this.taken;
  }

  async start(): Promise<void> {
    const { channel } = this.connection;
    await channel.prefetch(PREFETCH);
    await channel.consume(this.queue, (delivery) => {
      if (delivery) this.deliveries.push({ delivery, arrived: Date.now() });
      else this.connection.destroy('the queue was deleted');
      this.wake?.();
    });
  }

  /** Undefined if nothing came in time. Acknowledge one batch before asking for the next. */
  async next(waitMs: number): Promise<Batch | undefined> {
    if (this.deliveries.length === 0) {
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, waitMs);
        this.wake = () => {
          this.wake = undefined;
          clearTimeout(timer);
          // By then the rest of what arrived with it is here too.
          setImmediate(resolve);
        };
      });
    }
    this.connection.throwIfEnded();
    return this.take();
  }

  private read({ content }: ConsumeMessage): Message | { fault: string } {
    const message = decodeMessage(content);
    const own = this.connection.database;
    if ('fault' in message || (message.database ?? own) === own) return message;
    return { fault: 'it is for another database' };
  }

  private take(): Batch | undefined {
    const { channel, ended } = this.connection;
    const heldSince = this.deliveries[0]?.arrived ?? 0;
    const messages: Message[] = [];
    let last: ConsumeMessage | undefined;
    for (let posts = 0, bytes = 0; posts < BATCH_POSTS && bytes < BATCH_BYTES;) {
      const delivery = this.deliveries.shift()?.delivery;
      if (!delivery) break;
      const message = this.read(delivery);
      if ('fault' in message) {
        this.log.error(`A message is moved to ${unreadableQueue(this.queue)}: ${message.fault}`);
        channel.reject(delivery, false);
        continue;
      }
      messages.push(message);
      posts += message.posts.length;
      bytes += delivery.content.length;
      last = delivery;
    }
    if (!last) return undefined;
    this.taken = messages.length;
    const acknowledge = (): void => {
      this.taken = 0;
      if (!ended.aborted) channel.ack(last, true);
    };
    return { messages, heldSince, acknowledge };
  }
}
