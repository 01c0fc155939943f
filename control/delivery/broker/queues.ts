import type { ChannelModel, Replies } from 'amqplib';
import type { Logger } from 'pino';
import { messageOf } from '../../base/errors.js';
import type { Settings } from '../../base/settings/schema.js';

export type BrokerSettings = Settings['broker'] & { url: string };

const NOT_FOUND = 404;

const QUORUM = {
  // A classic queue confirms a message before it is on disk.
  'x-queue-type': 'quorum',
  // RabbitMQ 4 drops a message that is put back 20 times, and 3 has no value for "never".
  'x-delivery-limit': 2 ** 31 - 1,
};

/** Each database has its own, whatever the settings say. */
export const queueOf = ({ queue }: Settings['broker'], database: string): string =>
  `${queue}.${database}`;

/** Where a message goes that no worker can read. */
export const unreadableQueue = (queue: string): string => `${queue}.unreadable`;

/** A refusal ends its channel, so what may be refused gets one of its own. */
async function spareChannel(model: ChannelModel) {
  const channel = await model.createChannel();
  // A refusal also rejects the call.
  return channel.on('error', () => undefined);
}

async function declare(model: ChannelModel, queue: string, bytes: number) {
  const channel = await spareChannel(model);
  await channel.assertQueue(unreadableQueue(queue), { durable: true, arguments: QUORUM });
  await channel.assertQueue(queue, {
    durable: true,
    arguments: {
      ...QUORUM,
      'x-single-active-consumer': true,
      'x-max-length-bytes': bytes,
      'x-overflow': 'reject-publish',
      'x-dead-letter-exchange': '',
      'x-dead-letter-routing-key': unreadableQueue(queue),
      'x-dead-letter-strategy': 'at-least-once',
    },
  });
  await channel.close();
}

/** A queue's bound is fixed when it is made. A change of the setting must not strand its posts. */
export async function declareQueues(
  model: ChannelModel,
  queue: string,
  maxMb: number,
  log: Logger,
) {
  try {
    await declare(model, queue, maxMb * 2 ** 20);
  } catch (error) {
    const [, bytes] = /'x-max-length-bytes'.* current is '(\d+)'/.exec(messageOf(error)) ?? [];
    if (bytes === undefined) throw error;
    await declare(model, queue, Number(bytes));
    log.warn(`The queue keeps its bound of ${bytes} bytes: broker.maxQueueMb is for a new one`);
  }
}

/** The counts of a queue that Skein does not make. Undefined if there is none. */
export async function inspectQueue(
  model: ChannelModel,
  queue: string,
): Promise<Replies.AssertQueue | undefined> {
  const channel = await spareChannel(model);
  try {
    const counts = await channel.checkQueue(queue);
    await channel.close();
    return counts;
  } catch (error) {
    if ((error as { code?: unknown }).code === NOT_FOUND) return undefined;
    throw error;
  }
}
