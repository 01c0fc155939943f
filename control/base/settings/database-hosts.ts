import { isIPv6 } from 'node:net';
import { z } from 'zod';
import type { Listener } from './address.js';

const DEFAULT_PORT = 3306;
const HOST_AND_PORT = /^(?:\[(?<address>.+)\]|(?<name>[\w.-]{1,253}))(?::(?<port>\d{1,5}))?$/;
export const DATABASE_HOST_RULE = 'HOST or HOST:PORT, such as db1, 10.0.0.1:3306 or [fd00::1]:3306';

/** Undefined if the text breaks the rule. */
export function parseDatabaseHost(text: string): Listener | undefined {
  if (isIPv6(text)) return { host: text, port: DEFAULT_PORT };
  const { address, name, port: digits } = HOST_AND_PORT.exec(text)?.groups ?? {};
  const host = address !== undefined && isIPv6(address) ? address : name;
  const port = Number(digits ?? DEFAULT_PORT);
  return host !== undefined && port >= 1 && port <= 65535 ? { host, port } : undefined;
}

const identity = (text: string) => JSON.stringify(parseDatabaseHost(text) ?? text).toLowerCase();

export const databaseHosts = z
  .array(z.string().refine(parseDatabaseHost, { error: `expected ${DATABASE_HOST_RULE}` }))
  .max(16)
  .refine((hosts) => new Set(hosts.map(identity)).size === hosts.length, {
    error: 'names a host twice',
  })
  .default([]);
