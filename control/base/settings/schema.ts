import { z } from 'zod';
import { brokerSettings } from './broker.js';
import { CACHE_NODE_RULE, MOST_CACHE_NODES, parseCacheNode } from './cache-node.js';
import { databaseHosts } from './database-hosts.js';
import { corsSettings, pathPrefix, rateLimitSettings } from './gateway.js';
import { hubSettings } from './hub.js';
import { replicaSettings, siteSettings } from './site.js';

const port = z.int().min(0).max(65535);
const cacheNode = z
  .string()
  .refine((text) => parseCacheNode(text), { error: `expected ${CACHE_NODE_RULE}` });
const publicUrl = z
  .string()
  .refine((text) => /^https?:\/\/[^\s?#@]+$/i.test(text) && URL.canParse(text), {
    error: 'expected an http or https URL with no query, such as https://example.org',
  })
  .transform((text) => new URL(text).href.replace(/\/+$/, ''));
const section = <Shape extends z.ZodRawShape>(shape: Shape) => {
  const object = z.strictObject(shape);
  return object.prefault({} as z.input<typeof object>);
};
const listener = (defaultPort: number) => ({
  host: z.string().min(1).default('127.0.0.1'),
  port: port.default(defaultPort),
});

// The module reads it from a file, and drops a final line break there.
const secret = z
  .string()
  .min(16)
  .max(1024)
  .regex(/[^\r\n]$/, { error: 'must not end in a line break' });
const file = z.string().min(1).optional();

export const settingsSchema = z.strictObject({
  // Loading replaces each secret's `File` setting by the secret itself.
  secret,
  secretFile: file,
  secondarySecret: secret.optional(),
  secondarySecretFile: file,
  // Empty stands for nginx's address, which loading puts in its place.
  publicUrl: publicUrl.default(''),
  reads: z.enum(['public', 'token', 'owner']).default('owner'),
  writes: z.enum(['token', 'service']).default('service'),
  auth: section({
    audience: z
      .string()
      .regex(/^[ -~]{1,255}$/, { error: 'expected 1 to 255 printable ASCII characters' })
      .default('skein'),
  }),
  api: section(listener(8081)),
  admin: section({ ...listener(8082), token: z.string().min(16), tokenFile: file }),
  trust: section({ ...listener(8083), leaseMs: z.int().min(200).max(60_000).default(1000) }),
  mysql: section({
    host: z.string().default('127.0.0.1'),
    port: port.default(3306),
    hosts: databaseHosts,
    socket: z.string().optional(),
    user: z.string().default('skein'),
    password: z.string().default(''),
    passwordFile: file,
    tls: z.boolean().default(false),
    tlsCaFile: file,
    tlsCertFile: file,
    tlsKeyFile: file,
    publicKeyFile: file,
    database: z.string().default('skein'),
    readConnections: z.int().min(1).max(256).default(8),
  }),
  replica: section(replicaSettings),
  site: section(siteSettings),
  broker: section(brokerSettings),
  cache: section({
    nodes: z.array(cacheNode).min(1).max(MOST_CACHE_NODES).default(['127.0.0.1:11211']),
    replicas: z.int().min(1).max(3).default(1),
    timeoutMs: z.int().min(10).default(500),
    maxStaleSeconds: z.int().min(0).default(0),
    memoryMb: z.int().min(2).default(256),
    warmRate: z.int().min(0).default(1000),
    localMb: z.int().min(0).default(64),
  }),
  timeline: section({
    window: z.int().min(1).max(5000).default(800),
    pullAbove: z.int().min(0).default(10_000),
    maxBacklog: z.int().min(1).default(500_000),
  }),
  fanout: section({
    enabled: z.boolean().default(true),
  }),
  stream: section({
    maxOpen: z.int().min(0).max(200_000).default(6000),
    maxPerUser: z.int().min(1).default(20),
    heartbeatSeconds: z.int().min(1).max(300).default(15),
  }),
  hub: section(hubSettings),
  rateLimit: section(rateLimitSettings),
  cors: section(corsSettings),
  nginx: section({
    ...listener(8080),
    workers: z.int().min(1).max(256).default(1),
    runDir: z.string().min(1).default('/var/lib/skein'),
    secretFile: z.string().min(1).default('/etc/skein/secret'),
    secondarySecretFile: z.string().min(1).default('/etc/skein/secondary-secret'),
    modulePath: z.string().min(1).optional(),
    prefix: pathPrefix.default(''),
    binary: file,
    configFile: file,
    pidFile: file,
    snippetDir: file,
  }),
  log: section({
    level: z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('info'),
  }),
});

export type Settings = z.infer<typeof settingsSchema>;
