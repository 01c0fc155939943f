import type { ChannelModel, ConfirmChannel } from 'amqplib';
import type { Logger } from 'pino';
import { within } from '../../base/concurrency/time.js';
import { messageOf } from '../../base/errors.js';
import { declareQueues, queueOf, type BrokerSettings } from './queues.js';

const OPEN_MS = 3000;
const CLOSE_MS = 500;
const HEARTBEAT_SECONDS = 5;

/** One connection and its one channel. The first fault of either ends both, for good. */
export class Connection {
  private constructor(
    readonly model: ChannelModel,
    readonly channel: ConfirmChannel,
    /** The id of the database whose queue this is. */
    readonly database: string,
    readonly queue: string,
    private readonly socket: AbortController,
  ) {}

  /** Resolves once the queues exist. */
  static async open(settings: BrokerSettings, database: string, log: Logger): Promise<Connection> {
    const { connect } = await import('amqplib');
    const url = new URL(settings.url);
    if (!url.searchParams.has('heartbeat')) {
      url.searchParams.set('heartbeat', String(HEARTBEAT_SECONDS));
    }
    // amqplib's own close waits for a peer that may never answer. The signal destroys the socket.
    const socket = new AbortController();
    const end = (cause: unknown) => socket.abort(cause);
    const timer = setTimeout(end, OPEN_MS, new Error(`The broker did not answer in ${OPEN_MS} ms`));
    try {
      const options = { noDelay: true, signal: socket.signal };
      const model = await connect(url.href, options);
      model.on('error', end).on('close', (cause) => end(cause ?? new Error('it was closed')));
      const queue = queueOf(settings, database);
      await declareQueues(model, queue, settings.maxQueueMb, log);
      const channel = await model.createConfirmChannel();
      channel.on('error', end);
      return new Connection(model, channel, database, queue, socket);
    } catch (error) {
      end(error);
      // The first fault is the telling one.
      throw socket.signal.reason;
    } finally {
      clearTimeout(timer);
    }
  }

  get ended(): AbortSignal {
    return this.socket.signal;
  }

  throwIfEnded(): void {
    if (!this.ended.aborted) return;
    throw new Error(`The connection to the broker was lost: ${messageOf(this.ended.reason)}`);
  }

  endUnlessFor(database: string | undefined): void {
    if (database !== this.database) this.destroy('the database was replaced');
  }

  /** The broker puts back what was not acknowledged, in its order. */
  destroy(why: string): void {
    this.socket.abort(new Error(why));
  }

  async close(): Promise<void> {
    if (this.ended.aborted) return;
    // The channel first, or the connection's close would overtake its acknowledgements.
    const closing = this.channel.close().then(() => this.model.close());
    await within(CLOSE_MS, closing).catch(() => undefined);
    this.destroy('it was closed');
  }
}
