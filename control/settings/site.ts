import { z } from 'zod';

const text = z.string().min(1).optional();

export const siteSettings = {
  name: z
    .string()
    .regex(/^[a-z\d_]{1,24}$/, { error: 'expected 1 to 24 of a-z, 0-9 and _' })
    .optional(),
  database: text,
  maxLagSeconds: z.number().min(0.1).default(30),
  writeWaitMs: z.int().min(1).max(9000).default(3000),
};

/** A site has a replica if the host or the socket is set. The rest defaults to `mysql`'s. */
export const replicaSettings = {
  host: text,
  port: z.int().min(1).max(65535).default(3306),
  socket: text,
  user: text,
  password: z.string().optional(),
  passwordFile: text,
};
