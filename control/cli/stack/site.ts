import { within } from '../../base/concurrency/time.js';
import { addressOf, urlOf } from '../../base/settings/address.js';
import { parseCacheNode } from '../../base/settings/cache-node.js';
import type { Settings } from '../../base/settings/schema.js';
import type { Child, ChildSpec } from './child.js';
import type { SiteInfo, StackPaths } from './directory.js';
import { socketPath } from './mysql.js';
import type { Plan } from './plan.js';
import { prepareControl, prepareMemcached, prepareNginx } from './servers.js';

const HEAD_START_MS = 500;

/** One database server, its memcached servers, a control service and nginx. */
export class Site {
  readonly paths: StackPaths;
  readonly settings: Settings;
  readonly children: { mysql: Child; memcached: Child[]; control: Child; nginx: Child };

  constructor(
    { paths, settings, cachePorts }: Plan,
    mysql: ChildSpec,
    adopt: (spec: ChildSpec) => Child,
  ) {
    this.paths = paths;
    this.settings = settings;
    const { memoryMb } = settings.cache;
    this.children = {
      mysql: adopt(mysql),
      memcached: cachePorts.map((port) => adopt(prepareMemcached(paths.run, port, memoryMb))),
      control: adopt(prepareControl(paths, settings)),
      nginx: adopt(prepareNginx(paths, settings)),
    };
  }

  get info(): SiteInfo {
    const { settings, children } = this;
    return {
      url: urlOf(settings.nginx),
      apiUrl: urlOf(settings.api),
      adminUrl: urlOf(settings.admin),
      trustAddress: addressOf(settings.trust),
      mysqlSocket: socketPath(this.paths),
      memcached: settings.cache.nodes.flatMap((node) => parseCacheNode(node)?.name ?? []),
      pids: {
        nginx: children.nginx.pid,
        control: children.control.pid,
        mysql: children.mysql.pid,
        memcached: children.memcached.map(({ pid }) => pid),
      },
    };
  }

  /** `prepareDatabase` runs once the database answers, before the other servers start. */
  async start(signal?: AbortSignal, prepareDatabase?: () => Promise<void>): Promise<void> {
    const { mysql, memcached, control, nginx } = this.children;
    await mysql.start(signal);
    await prepareDatabase?.();
    for (const child of [...memcached, control, nginx]) await child.start(signal);
  }

  async stop(): Promise<void> {
    const { mysql, memcached, control, nginx } = this.children;
    // nginx waits for its open streams, which end only when the service stops.
    const nginxStopped = nginx.stop();
    await within(HEAD_START_MS, nginxStopped);
    for (const child of [control, ...memcached, mysql]) await child.stop();
    await nginxStopped;
  }
}
