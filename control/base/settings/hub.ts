import { z } from 'zod';
import { parseRange } from '../outbound/addresses.js';

const DAY_SECONDS = 86_400;

const range = z
  .string()
  .refine((text) => parseRange(text), { error: 'expected an IP address or a CIDR range' });
const count = (usual: number, most = 1e9) => z.int().min(1).max(most).default(usual);
const pollSeconds = (usual: number) => z.number().min(0.05).max(1e6).default(usual);

export const hubSettings = {
  external: z.boolean().default(false),
  allowAddresses: z.array(range).default([]),
  signature: z.enum(['sha1', 'sha256', 'sha384', 'sha512']).default('sha256'),
  leaseSeconds: count(10 * DAY_SECONDS),
  minLeaseSeconds: count(1),
  maxLeaseSeconds: count(30 * DAY_SECONDS),
  attempts: count(20, 1000),
  retryDelayMs: count(500),
  maxRetryDelayMs: count(3_600_000),
  minPollSeconds: pollSeconds(60),
  maxPollSeconds: pollSeconds(900),
  timeoutMs: count(10_000),
  // Escaped, a body must still fit the 16 MiB of a default max_allowed_packet.
  maxBodyBytes: count(2 * 1024 * 1024, 7 * 1024 * 1024),
  maxPerTopic: count(10_000),
  maxPerHost: count(10_000),
  maxUnverified: count(10_000),
  maxUnverifiedPerHost: count(2000),
  connections: count(5000),
  connectionsPerHost: count(2000),
};
