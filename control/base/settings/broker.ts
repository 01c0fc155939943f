import { join } from 'node:path';
import { z } from 'zod';

const queueName = z.string().regex(/^(?!amq\.)[\w.-]{1,64}$/, {
  error: 'expected up to 64 letters, digits, -, _ and ., not starting with amq.',
});

function usualStateDir(): string {
  const { STATE_DIRECTORY, XDG_STATE_HOME, HOME = '/' } = process.env;
  return STATE_DIRECTORY || join(XDG_STATE_HOME || join(HOME, '.local/state'), 'skein');
}

export const brokerSettings = {
  url: z
    .string()
    .refine((text) => /^amqps?:\/\/[^\s/]\S*$/i.test(text) && URL.canParse(text), {
      error: 'expected an amqp or amqps URL, such as amqp://USER:PASSWORD@HOST/VHOST',
    })
    .optional(),
  urlFile: z.string().min(1).optional(),
  queue: queueName.default('skein.posts'),
  drainQueue: queueName
    .refine((name) => !/\.[\da-f]{32}(\.unreadable)?$/.test(name), {
      error: "expected an old queue's name: this one belongs to the database whose id is in it",
    })
    .optional(),
  stateDir: z.string().min(1).default(usualStateDir),
  maxQueueMb: z.int().min(1).max(1_000_000).default(1024),
  consume: z.boolean().default(true),
};
