import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { joinable } from '../../base/concurrency/coalescer.js';
import { unavailable, type ApiError } from '../../base/errors.js';
import { Connection } from './connection.js';
import type { KnownDatabase } from './database-id.js';
import { encodeMessage, type Message } from './message.js';
import type { BrokerSettings } from './queues.js';

const CONFIRM_MS = 3000;
/** RabbitMQ confirms into a new quorum queue up to half a second before it could recover it. */
const NEW_QUEUE_MS = 1000;
const MOST_UNCONFIRMED = 10_000;
const MOST_UNCONFIRMED_BYTES = 32 * 2 ** 20;
/** The broker tells that the queue is full only by refusing a message. */
const FULL_FOR_MS = 5000;

export const INTAKE_STATES = ['up', 'down', 'blocked', 'stalled', 'full'] as const;

export type IntakeState = (typeof INTAKE_STATES)[number];

const CAUSES = {
  down: 'The broker is not reachable.',
  blocked: 'The broker is short of memory or disk.',
  stalled: 'The broker is not confirming posts.',
  full: "The broker's queue is full.",
  unnamed: 'The service has not yet reached its database, so it does not know its queue.',
  crowded: "Too many posts await the broker's confirmation.",
};

const refused = (cause: keyof typeof CAUSES): ApiError =>
  unavailable(`${CAUSES[cause]} Nothing was queued: try later, or without Prefer: respond-async.`);

const inDoubt = (cause: keyof typeof CAUSES): ApiError =>
  unavailable(`${CAUSES[cause]} This may yet be posted: repeat it only with its idempotency key.`);

/** Hands messages to the broker. It keeps none back for later, so a fault is a quick 503. */
export class Intake {
  private connection?: Connection;
  private blocked = false;
  private fullUntil = 0;
  /** Each stays, even once its caller is answered, for as long as it may take up memory. */
  private readonly unconfirmed = new Set<{ sentAt: number; fail(error: ApiError): void }>();
  private unconfirmedBytes = 0;

  constructor(
    private readonly settings: BrokerSettings,
    private readonly database: KnownDatabase,
    private readonly log: Logger,
  ) {}

  get state(): IntakeState {
    if (!this.connection || this.connection.ended.aborted) return 'down';
    if (this.blocked) return 'blocked';
    const [oldest] = this.unconfirmed;
    if (oldest && performance.now() - oldest.sentAt >= CONFIRM_MS) return 'stalled';
    return performance.now() < this.fullUntil ? 'full' : 'up';
  }

  /** To be called again and again. It throws once for a connection that was lost. */
  readonly connect = joinable(() => this.renew());

  private async renew(): Promise<void> {
    const { id } = this.database;
    if (id === undefined) throw new Error(CAUSES.unnamed);
    const earlier = this.connection;
    earlier?.endUnlessFor(id);
    if (earlier?.ended.aborted) this.connection = undefined;
    if (earlier) return earlier.throwIfEnded();

    const connection = await Connection.open(this.settings, id, this.log);
    connection.model.on('unblocked', () => (this.blocked = false));
    connection.model.on('blocked', (reason) => {
      this.blocked = true;
      this.log.warn(`The broker is blocking posts: ${reason}`);
      this.failAll(inDoubt('blocked'));
    });
    // The broker goes on to confirm a message that it has returned.
    connection.channel.on('return', () => connection.destroy('the queue was deleted'));
    connection.ended.addEventListener('abort', () => this.failAll(inDoubt('down')));
    this.blocked = false;
    // Any process may just have made the queue.
    await sleep(NEW_QUEUE_MS);
    this.connection = connection;
  }

  /** Resolves once the broker has the message on disk. */
  async send(message: Omit<Message, 'database'>): Promise<void> {
    if (this.database.id === undefined) throw refused('unnamed');
    this.connection?.endUnlessFor(this.database.id);
    const { state } = this;
    if (state !== 'up' && state !== 'full') throw refused(state);
    if (this.unconfirmed.size >= MOST_UNCONFIRMED) throw refused('crowded');
    if (this.unconfirmedBytes >= MOST_UNCONFIRMED_BYTES) throw refused('crowded');
    const connection = this.connection as Connection;
    await this.publish(connection, encodeMessage({ database: connection.database, ...message }));
  }

  async close(): Promise<void> {
    await this.connection?.close();
  }

  private publish({ channel, queue }: Connection, bytes: Buffer): Promise<void> {
    return new Promise((resolve, fail) => {
      const waiter = { sentAt: performance.now(), fail };
      const options = { persistent: true, mandatory: true, contentType: 'application/json' };
      channel.sendToQueue(queue, bytes, options, (error: Error | null) => {
        clearTimeout(timer);
        this.unconfirmed.delete(waiter);
        this.unconfirmedBytes -= bytes.length;
        if (!error) return resolve();
        if (!error.message.includes('nacked')) return fail(inDoubt('down'));
        this.fullUntil = performance.now() + FULL_FOR_MS;
        fail(refused('full'));
      });
      const timer = setTimeout(() => fail(inDoubt('stalled')), CONFIRM_MS);
      this.unconfirmed.add(waiter);
      this.unconfirmedBytes += bytes.length;
    });
  }

  private failAll(error: ApiError): void {
    for (const waiter of this.unconfirmed) waiter.fail(error);
  }
}
