// Skein once queued posts under the bare name in `broker.queue`, in messages that name no database.
// Only the operator knows whose they are, and says so in `broker.drainQueue`.
import type { ChannelModel } from 'amqplib';
import { inspectQueue, type BrokerSettings } from './queues.js';

export interface OldQueue {
  name: string;
  depth: number;
  workers: number;
}

/** Those that exist. Ask sparingly: RabbitMQ logs an error for each that does not. */
export async function findOldQueues(
  model: ChannelModel,
  { queue, drainQueue = queue }: BrokerSettings,
): Promise<OldQueue[]> {
  const found = [];
  for (const name of new Set([queue, drainQueue])) {
    const counts = await inspectQueue(model, name);
    if (counts) found.push({ name, depth: counts.messageCount, workers: counts.consumerCount });
  }
  return found;
}
