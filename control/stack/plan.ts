import { addressOf, urlOf } from '../settings/address.js';
import { SettingsError } from '../settings/keys.js';
import { assign, resolveSettings, type Assignment } from '../settings/load.js';
import type { Settings } from '../settings/schema.js';
import type { StackPaths, StackState } from './directory.js';
import { socketPath } from './mysql.js';
import { freePort, listenError } from './ports.js';
import { findNginx } from './programs.js';

export interface Plan {
  settings: Settings;
  /** Of the memcached servers to run: none if the user named their own in `cache.nodes`. */
  cachePorts: number[];
}

const LISTENERS = ['nginx', 'api', 'admin', 'trust'] as const;
const OWN_DATABASE = /^mysql\.(host|port|socket|user|password|passwordFile|publicKeyFile|tls\w*)$/;
const OWN_FILES = /^nginx\.(runDir|secretFile|secondarySecretFile)$/;

/** Lays the user's settings over the stack's own, and settles every port. */
export async function planStack(
  paths: StackPaths,
  state: StackState,
  assignments: Assignment[],
  cacheNodes: number,
): Promise<Plan> {
  const foreign = assignments.filter(({ key }) => OWN_DATABASE.test(key));
  if (foreign.length > 0) {
    const cure = '`skein up` runs its own database; `skein serve` uses yours';
    throw new SettingsError(foreign.map(({ key, origin }) => `${origin}: ${key}: ${cure}`));
  }
  const placed = assignments.filter(({ key }) => OWN_FILES.test(key));
  if (placed.length > 0) {
    const cure = '`skein up` keeps these files in its own directory';
    throw new SettingsError(placed.map(({ key, origin }) => `${origin}: ${key}: ${cure}`));
  }
  const runsCache = !assignments.some(({ key }) => key === 'cache.nodes');
  const cachePorts = await Promise.all(
    Array.from({ length: runsCache ? cacheNodes : 0 }, freePort),
  );
  const own = {
    secret: state.secret,
    reads: 'public',
    writes: 'token',
    'api.port': 0,
    'trust.port': 0,
    'admin.port': 0,
    'admin.token': state.adminToken,
    'nginx.binary': findNginx(),
    'nginx.configFile': paths.nginxConfig,
    'nginx.runDir': paths.run,
    'nginx.secretFile': paths.secret,
    'nginx.secondarySecretFile': paths.secondarySecret,
    'mysql.socket': socketPath(paths),
    'mysql.user': 'root',
    'cache.nodes': cachePorts.map((port) => `127.0.0.1:${port}`),
  };
  const settings = resolveSettings([...assign(own, 'skein up'), ...assignments]);
  for (const name of LISTENERS) await settlePort(settings, name);
  if (!assignments.some(({ key }) => key === 'publicUrl')) {
    settings.publicUrl = urlOf(settings.nginx) + settings.nginx.prefix;
  }
  return { settings, cachePorts };
}

async function settlePort(settings: Settings, name: (typeof LISTENERS)[number]): Promise<void> {
  const listener = settings[name];
  if (listener.port === 0) listener.port = await freePort();
  const error = await listenError(listener);
  if (!error) return;
  const cause = error.code === 'EADDRINUSE' ? 'it is already in use' : error.message;
  const flag = name === 'nginx' ? '--port PORT' : `--set ${name}.port=PORT`;
  throw new Error(`cannot listen on ${addressOf(listener)}: ${cause}. Choose another with ${flag}`);
}
