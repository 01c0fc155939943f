import type { ChannelModel } from 'amqplib';
import type { Logger } from 'pino';
import { messageOf } from '../errors.js';
import type { Settings } from '../settings/schema.js';

export type BrokerSettings = Settings['broker'] & { url: string };

/** Where a message goes that no worker can read. */
export const unreadableQueue = ({ queue }: BrokerSettings): string => `${queue}.unreadable`;

async function declare(model: ChannelModel, settings: BrokerSettings, bytes: number) {
  const channel = await model.createChannel();
  // A refusal also rejects the call.
  channel.on('error', () => undefined);
  // A quorum queue, which a virtual host may default to, drops what is put back too often.
  const classic = { 'x-queue-type': 'classic', 'x-queue-mode': 'lazy' };
  await channel.assertQueue(unreadableQueue(settings), { durable: true, arguments: classic });
  await channel.assertQueue(settings.queue, {
    durable: true,
    arguments: {
      ...classic,
      'x-single-active-consumer': true,
      'x-max-length-bytes': bytes,
      'x-overflow': 'reject-publish',
      'x-dead-letter-exchange': '',
      'x-dead-letter-routing-key': unreadableQueue(settings),
    },
  });
  await channel.close();
}

/** A queue's bound is fixed when it is made. A change of the setting must not strand its posts. */
export async function declareQueues(model: ChannelModel, settings: BrokerSettings, log: Logger) {
  try {
    await declare(model, settings, settings.maxQueueMb * 2 ** 20);
  } catch (error) {
    const [, bytes] = /'x-max-length-bytes'.* current is '(\d+)'/.exec(messageOf(error)) ?? [];
    if (bytes === undefined) throw error;
    await declare(model, settings, Number(bytes));
    log.warn(`The queue keeps its bound of ${bytes} bytes: broker.maxQueueMb is for a new one`);
  }
}
