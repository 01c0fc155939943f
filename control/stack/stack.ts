import { rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { addressOf, urlOf } from '../settings/address.js';
import { parseCacheNode } from '../settings/cache-node.js';
import type { Assignment } from '../settings/load.js';
import type { Settings } from '../settings/schema.js';
import { Child, type ChildSpec } from './child.js';
import {
  claimDirectory,
  newState,
  readState,
  stackPaths,
  writeJson,
  type StackInfo,
  type StackPaths,
  type StackState,
} from './directory.js';
import { endLeftovers, recordChildren } from './leftovers.js';
import {
  createSocketFolder,
  prepareMysql,
  removeSocketFolder,
  socketPath,
  type MysqlSizes,
} from './mysql.js';
import { planStack } from './plan.js';
import { prepareControl, prepareMemcached, prepareNginx } from './servers.js';

const HEAD_START_MS = 500;

export interface StackOptions {
  dir: string;
  /** The user's settings, which override the stack's own. */
  assignments: Assignment[];
  cacheNodes: number;
  mysqlSizes?: MysqlSizes;
  /** Fills a new directory, before the stack is announced in `stack.json`. */
  seed?: (info: StackInfo) => Promise<void>;
  /** Told what an operator would want to know, such as a restart. */
  report?: (message: string) => void;
  /** Abandons the start. */
  signal?: AbortSignal;
}

export const DEFAULT_MYSQL_SIZES = { bufferPoolMb: 1024, redoLogMb: 256 };

/** A private MariaDB, memcached, control service and nginx, kept running in one directory. */
export class Stack {
  readonly paths: StackPaths;
  state!: StackState;
  settings!: Settings;
  children!: { mysql: Child; memcached: Child[]; control: Child; nginx: Child };
  /** In the order of starting. */
  private readonly everyChild: Child[] = [];
  private announced = false;
  private stopped?: Promise<void>;

  private constructor(
    private readonly options: StackOptions,
    private readonly releaseDirectory: () => void,
  ) {
    this.paths = stackPaths(options.dir);
  }

  /** Resolves once every server answers. If one cannot, nothing is left running. */
  static async start(options: StackOptions): Promise<Stack> {
    const stack = new Stack(options, await claimDirectory(stackPaths(options.dir)));
    process.on('exit', stack.abandon);
    try {
      await stack.launch();
    } catch (error) {
      await stack.stop();
      throw error;
    }
    return stack;
  }

  get info(): StackInfo {
    const { settings, children } = this;
    return {
      url: urlOf(settings.nginx),
      apiUrl: urlOf(settings.api),
      adminUrl: urlOf(settings.admin),
      adminToken: settings.admin.token,
      secret: settings.secret,
      trustAddress: addressOf(settings.trust),
      mysqlSocket: socketPath(this.paths),
      memcached: settings.cache.nodes.flatMap((node) => parseCacheNode(node)?.name ?? []),
      sites: [{ url: urlOf(settings.nginx) }],
      pids: {
        nginx: children.nginx.pid,
        control: children.control.pid,
        mysql: children.mysql.pid,
        memcached: children.memcached.map(({ pid }) => pid),
      },
    };
  }

  stop(): Promise<void> {
    return (this.stopped ??= this.shutDown());
  }

  private async launch(): Promise<void> {
    const { paths } = this;
    const { assignments, cacheNodes, mysqlSizes, seed, report, signal } = this.options;
    rmSync(paths.info, { force: true });
    const leftovers = await endLeftovers(paths);
    if (leftovers > 0) report?.(`ended ${leftovers} servers left behind by an earlier run`);

    const state = readState(paths) ?? newState();
    const { settings, cachePorts } = await planStack(paths, state, assignments, cacheNodes);
    writeJson(paths.state, state);
    createSocketFolder(paths);
    const specs = {
      nginx: prepareNginx(paths, settings),
      control: prepareControl(paths, settings),
      caches: cachePorts.map((port) => prepareMemcached(paths.run, port, settings.cache.memoryMb)),
      mysql: await prepareMysql(paths, settings.mysql.database, mysqlSizes ?? DEFAULT_MYSQL_SIZES),
    };
    this.state = state;
    this.settings = settings;
    this.children = {
      mysql: this.adopt(specs.mysql),
      memcached: specs.caches.map((spec) => this.adopt(spec)),
      control: this.adopt(specs.control),
      nginx: this.adopt(specs.nginx),
    };
    for (const child of this.everyChild) await child.start(signal);

    if (state.isNew) {
      await seed?.(this.info);
      this.state = { ...state, isNew: false, hasDemo: seed !== undefined };
      writeJson(paths.state, this.state);
    }
    writeJson(paths.info, this.info);
    this.announced = true;
  }

  private adopt(spec: ChildSpec): Child {
    const child = new Child(spec, {
      spawned: () => this.recordPids(),
      died: (message) => this.options.report?.(message),
    });
    this.everyChild.push(child);
    return child;
  }

  private recordPids(): void {
    const pids = this.everyChild.map(({ pid }) => pid);
    try {
      recordChildren(this.paths, pids);
      if (this.announced) writeJson(this.paths.info, this.info);
    } catch (error) {
      // A full disk is no reason to stop supervising.
      this.options.report?.(`could not record the servers' pids: ${(error as Error).message}`);
    }
  }

  private async shutDown(): Promise<void> {
    this.announced = false;
    const [last, ...others] = this.everyChild.toReversed();
    // nginx starts last, and waits for its open streams, which end only when the service stops.
    const lastStopped = last?.stop();
    await Promise.race([lastStopped, sleep(HEAD_START_MS, undefined, { ref: false })]);
    for (const child of others) await child.stop();
    await lastStopped;
    process.off('exit', this.abandon);
    try {
      this.removeTraces();
      rmSync(this.paths.children, { force: true });
    } finally {
      this.releaseDirectory();
    }
  }

  /** For an exit that gives no time to stop in order. Commits are durable, so nothing is lost. */
  private readonly abandon = (): void => {
    for (const child of this.everyChild) child.kill();
    this.removeTraces();
  };

  private removeTraces(): void {
    rmSync(this.paths.info, { force: true });
    removeSocketFolder(this.paths);
  }
}
