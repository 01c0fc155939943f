import { z } from 'zod';

export const brokerSettings = {
  url: z
    .string()
    .refine((text) => /^amqps?:\/\/[^\s/]\S*$/i.test(text) && URL.canParse(text), {
      error: 'expected an amqp or amqps URL, such as amqp://USER:PASSWORD@HOST/VHOST',
    })
    .optional(),
  urlFile: z.string().min(1).optional(),
  queue: z
    .string()
    .regex(/^(?!amq\.)[\w.-]{1,64}$/, {
      error: 'expected up to 64 letters, digits, -, _ and ., not starting with amq.',
    })
    .default('skein.posts'),
  maxQueueMb: z.int().min(1).max(1_000_000).default(1024),
  consume: z.boolean().default(true),
};
