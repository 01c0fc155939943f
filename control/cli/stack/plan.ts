import { addressOf, urlOf } from '../../base/settings/address.js';
import { SettingsError } from '../../base/settings/keys.js';
import { assign, resolveSettings, type Assignment } from '../../base/settings/load.js';
import type { Settings } from '../../base/settings/schema.js';
import { READER } from './accounts.js';
import { sitePaths, type StackPaths, type StackState } from './directory.js';
import { socketPath } from './mysql.js';
import { freePort, listenError, reservePort } from './ports.js';
import { findNginx } from './programs.js';

export interface Plan {
  paths: StackPaths;
  settings: Settings;
  /** Of the memcached servers to run: none if the user named their own in `cache.nodes`. */
  cachePorts: number[];
}

export interface Wishes {
  /** The user's settings, which override the stack's own. */
  assignments: Assignment[];
  cacheNodes: number;
  sites?: number;
}

const LISTENERS = ['nginx', 'api', 'admin', 'trust'] as const;
const OWN_DATABASE =
  /^(mysql\.(hosts?|port|socket|user|password|passwordFile|publicKeyFile|tls\w*)|replica\.\w+|site\.(name|database))$/;
const OWN_FILES = /^nginx\.(runDir|secretFile|secondarySecretFile)$/;
/** Ports and files that two sites cannot share. The other sites get their own. */
const FIRST_SITE_ONLY = /^((api|admin|trust)\.port|nginx\.(configFile|pidFile|snippetDir))$/;

/** Lays the user's settings over the stack's own, and settles every port: one plan a site. */
export async function planStack(
  stack: StackPaths,
  state: StackState,
  { assignments, cacheNodes, sites = 1 }: Wishes,
): Promise<[Plan, ...Plan[]]> {
  refuse(assignments, OWN_DATABASE, '`skein up` runs its own database; `skein serve` uses yours');
  refuse(assignments, OWN_FILES, '`skein up` keeps these files in its own directory');
  if (sites === 1) return [await planSite(stack, 1, state, assignments, cacheNodes)];

  refuse(assignments, /^cache\.nodes$/, 'with --sites, each site runs its own cache');
  const name = (site: number) => assign({ 'site.name': `site${site}` }, 'skein up');
  const first = await planSite(stack, 1, state, [...assignments, ...name(1)], cacheNodes);
  const anyPort = assignments.findLast(({ key }) => key === 'nginx.port')?.value === 0;
  const shared = assignments.filter(({ key }) => !FIRST_SITE_ONLY.test(key));
  const others = [];
  for (let site = 2; site <= sites; site++) {
    const paths = sitePaths(stack, site);
    const own = {
      // It names feeds and their entries, which are the same at every site.
      publicUrl: first.settings.publicUrl,
      'nginx.port': anyPort ? 0 : first.settings.nginx.port + site - 1,
      'mysql.socket': socketPath(stack),
      'replica.socket': socketPath(paths),
      'replica.user': READER,
    };
    const all = [...shared, ...name(site), ...assign(own, `site ${site}`)];
    others.push(await planSite(paths, site, state, all, cacheNodes));
  }
  return [first, ...others];
}

function refuse(assignments: Assignment[], keys: RegExp, cure: string): void {
  const refused = assignments.filter(({ key }) => keys.test(key));
  if (refused.length === 0) return;
  throw new SettingsError(refused.map(({ key, origin }) => `${origin}: ${key}: ${cure}`));
}

async function planSite(
  paths: StackPaths,
  site: number,
  state: StackState,
  assignments: Assignment[],
  cacheNodes: number,
): Promise<Plan> {
  const isChosen = assignments.some(({ key }) => key === 'admin.port');
  const last = isChosen ? undefined : state.adminPorts?.[site - 1];
  const adminPort = last !== undefined && (await reservePort(last)) ? last : 0;
  const runsCache = !assignments.some(({ key }) => key === 'cache.nodes');
  const cachePorts = await Promise.all(
    Array.from({ length: runsCache ? cacheNodes : 0 }, freePort),
  );
  const reads = assignments.findLast(({ key }) => key === 'reads')?.value;
  const own = {
    secret: state.secret,
    reads: 'public',
    // Whoever may follow a private account reads it at home.
    writes: reads === 'owner' ? 'service' : 'token',
    'api.port': 0,
    'trust.port': 0,
    'admin.port': adminPort,
    'admin.token': state.adminToken,
    'nginx.hello': true,
    'nginx.binary': findNginx(),
    'nginx.configFile': paths.nginxConfig,
    'nginx.runDir': paths.run,
    'nginx.secretFile': paths.secret,
    'nginx.secondarySecretFile': paths.secondarySecret,
    'mysql.socket': socketPath(paths),
    'mysql.user': 'root',
    'broker.stateDir': paths.run,
    'cache.nodes': cachePorts.map((port) => `127.0.0.1:${port}`),
  };
  const settings = resolveSettings([...assign(own, 'skein up'), ...assignments]);
  for (const name of LISTENERS) await settlePort(settings, name);
  if (!assignments.some(({ key }) => key === 'publicUrl')) {
    settings.publicUrl = urlOf(settings.nginx) + settings.nginx.prefix;
  }
  return { paths, settings, cachePorts };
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
