// Every setting, with its type and its default. docs/running/settings.md has a line for each.
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { parseRange } from '../outbound/addresses.js';
import { maySpeak, NEARBY_RULE } from '../outbound/nearby.js';
import { CACHE_NODE_RULE, MOST_CACHE_NODES, parseCacheNode } from './cache-node.js';
import { databaseHosts } from './database-hosts.js';
import { isOrigin, isPrefix, isRange, ORIGIN_RULE, PREFIX_RULE } from './gateway.js';
import { reactionKinds } from './reactions.js';

const DAY_SECONDS = 86_400;
const RANGE_RULE = 'an IP address or a CIDR range';

/** Text that passes the test. `rule` tells the user what would. */
const textThat = (passes: (text: string) => unknown, rule: string) =>
  z.string().refine(passes, { error: `expected ${rule}` });
const textLike = (pattern: RegExp, rule: string) => textThat((text) => pattern.test(text), rule);
const urlLike = (pattern: RegExp, rule: string) =>
  textThat((text) => pattern.test(text) && URL.canParse(text), rule);

const section = <Shape extends z.ZodRawShape>(shape: Shape) => {
  const object = z.strictObject(shape);
  return object.prefault({} as z.input<typeof object>);
};
const port = z.int().min(0).max(65535);
const listener = (defaultPort: number) => ({
  host: z.string().min(1).default('127.0.0.1'),
  port: port.default(defaultPort),
});
const count = (usual: number, most = 1e9) => z.int().min(1).max(most).default(usual);
const pollSeconds = (usual: number) => z.number().min(0.05).max(1e6).default(usual);
const cacheNode = textThat(parseCacheNode, CACHE_NODE_RULE);
const publicUrl = urlLike(
  /^https?:\/\/[^\s?#@]+$/i,
  'an http or https URL with no query, such as https://example.org',
).transform((text) => new URL(text).href.replace(/\/+$/, ''));
const jwksUrl = urlLike(
  /^https?:\/\/[^\s/@]+(\/\S*)?$/i,
  'an http or https URL with no user or password',
).refine((text) => !URL.canParse(text) || maySpeak(new URL(text)), { error: NEARBY_RULE });
const printable = textLike(/^[ -~]{1,255}$/, '1 to 255 printable ASCII characters');
const queueName = textLike(
  /^(?!amq\.)[\w.-]{1,64}$/,
  'up to 64 letters, digits, -, _ and ., not starting with amq.',
);

// The module reads it from a file, and drops a final line break there.
const secret = z
  .string()
  .min(16)
  .max(1024)
  .regex(/[^\r\n]$/, { error: 'must not end in a line break' });
const optionalText = z.string().min(1).optional();

function usualStateDir(): string {
  const { STATE_DIRECTORY, XDG_STATE_HOME, HOME = '/' } = process.env;
  return STATE_DIRECTORY || join(XDG_STATE_HOME || join(HOME, '.local/state'), 'skein');
}

export const settingsSchema = z.strictObject({
  // Loading replaces each secret's `File` setting by the secret itself.
  secret,
  secretFile: optionalText,
  secondarySecret: secret.optional(),
  secondarySecretFile: optionalText,
  // Empty stands for nginx's address, which loading puts in its place.
  publicUrl: publicUrl.default(''),
  ids: z.enum(['number', 'text']).default('number'),
  reads: z.enum(['public', 'token', 'owner']).default('owner'),
  writes: z.enum(['token', 'service']).default('service'),
  auth: section({
    audience: printable.default('skein'),
    jwksUrl: jwksUrl.optional(),
    publicKeyFile: z
      .string()
      .min(1)
      .transform((path) => resolve(path))
      .optional(),
    issuer: printable.optional(),
    userClaim: printable.default('sub'),
    refreshSeconds: count(60, DAY_SECONDS),
  }),
  api: section(listener(8081)),
  admin: section({ ...listener(8082), token: z.string().min(16), tokenFile: optionalText }),
  trust: section({ ...listener(8083), leaseMs: z.int().min(200).max(60_000).default(1000) }),
  mysql: section({
    host: z.string().default('127.0.0.1'),
    port: port.default(3306),
    hosts: databaseHosts,
    socket: z.string().optional(),
    user: z.string().default('skein'),
    password: z.string().default(''),
    passwordFile: optionalText,
    tls: z.boolean().default(false),
    tlsCaFile: optionalText,
    tlsCertFile: optionalText,
    tlsKeyFile: optionalText,
    publicKeyFile: optionalText,
    database: z.string().default('skein'),
    readConnections: z.int().min(1).max(256).default(8),
  }),
  // A site has a replica if the host or the socket is set. The rest defaults to `mysql`'s.
  replica: section({
    host: optionalText,
    port: z.int().min(1).max(65535).default(3306),
    socket: optionalText,
    user: optionalText,
    password: z.string().optional(),
    passwordFile: optionalText,
  }),
  site: section({
    name: textLike(/^[a-z\d_]{1,24}$/, '1 to 24 of a-z, 0-9 and _').optional(),
    database: textLike(/^[\w-]{1,64}$/, '1 to 64 letters, digits, _ and -').optional(),
    maxLagSeconds: z.number().min(0.1).default(30),
    writeWaitMs: z.int().min(1).max(9000).default(3000),
  }),
  broker: section({
    url: urlLike(
      /^amqps?:\/\/[^\s/]\S*$/i,
      'an amqp or amqps URL, such as amqp://USER:PASSWORD@HOST/VHOST',
    ).optional(),
    urlFile: optionalText,
    queue: queueName.default('skein.posts'),
    drainQueue: queueName
      .refine((name) => !/\.[\da-f]{32}(\.unreadable)?$/.test(name), {
        error: "expected an old queue's name: this one belongs to the database whose id is in it",
      })
      .optional(),
    stateDir: z.string().min(1).default(usualStateDir),
    maxQueueMb: z.int().min(1).max(1_000_000).default(1024),
    consume: z.boolean().default(true),
  }),
  cache: section({
    nodes: z.array(cacheNode).min(1).max(MOST_CACHE_NODES).default(['127.0.0.1:11211']),
    replicas: z.int().min(1).max(3).default(1),
    timeoutMs: z.int().min(10).default(500),
    maxStaleSeconds: z.int().min(0).default(0),
    memoryMb: z.int().min(2).default(256),
    warmRate: z.int().min(0).default(1000),
    localMb: z.int().min(0).default(128),
  }),
  timeline: section({
    window: z.int().min(1).max(5000).default(800),
    pullAbove: z.int().min(0).default(10_000),
    maxBacklog: z.int().min(1).default(500_000),
  }),
  reactions: section({ kinds: reactionKinds }),
  fanout: section({
    enabled: z.boolean().default(true),
  }),
  changes: section({ keepHours: z.number().positive().max(8760).default(24) }),
  stream: section({
    maxOpen: z.int().min(0).max(200_000).default(6000),
    maxPerUser: z.int().min(1).default(20),
    heartbeatSeconds: z.int().min(1).max(300).default(15),
  }),
  hub: section({
    external: z.boolean().default(false),
    allowAddresses: z.array(textThat(parseRange, RANGE_RULE)).default([]),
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
  }),
  rateLimit: section({
    perSecond: z.int().min(0).max(1_000_000).default(0),
    burst: z.int().min(0).max(1_000_000).optional(),
    exemptAddresses: z.array(textThat(isRange, RANGE_RULE)).default([]),
  }),
  cors: section({
    origins: z.array(textThat((text) => text === '*' || isOrigin(text), ORIGIN_RULE)).default([]),
  }),
  nginx: section({
    ...listener(8080),
    workers: z.int().min(1).max(256).default(1),
    runDir: z.string().min(1).default('/var/lib/skein'),
    secretFile: z.string().min(1).default('/etc/skein/secret'),
    secondarySecretFile: z.string().min(1).default('/etc/skein/secondary-secret'),
    modulePath: optionalText,
    prefix: textThat(isPrefix, PREFIX_RULE).default(''),
    hello: z.boolean().default(false),
    binary: optionalText,
    configFile: optionalText,
    pidFile: optionalText,
    snippetDir: optionalText,
  }),
  log: section({
    level: z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('info'),
  }),
});

export type Settings = z.infer<typeof settingsSchema>;

/** The faults that lie between settings. */
export function siteProblems({ mysql, site, replica }: Settings): string[] {
  const hasReplica = (replica.host ?? replica.socket) !== undefined;
  const faults: [found: boolean, problem: string][] = [
    [hasReplica && !site.name, 'site.name is required for a site that has a replica'],
    [site.database !== undefined && !site.name, 'site.database needs site.name'],
    [site.database === mysql.database, 'site.database must differ from mysql.database'],
    [
      !hasReplica && (replica.user ?? replica.password) !== undefined,
      'replica.user and replica.password need replica.host or replica.socket',
    ],
  ];
  return faults.filter(([found]) => found).map(([, problem]) => problem);
}

/** The default audience will not do for a provider, which also signs for other applications. */
export function providerProblems(isGiven: (key: string) => boolean): string[] {
  const [source, other] = ['auth.jwksUrl', 'auth.publicKeyFile'].filter(isGiven);
  if (other) return [`give ${source} or ${other}, and not both`];
  if (!source) return [];
  return ['auth.issuer', 'auth.audience']
    .filter((key) => !isGiven(key))
    .map((key) => `${key} is required with ${source}`);
}
