import { mkdirSync, rmSync } from 'node:fs';
import { DEFAULT_BINLOG_SIZE, hasBinlog, type BinlogSize } from './binlog.js';
import type { ChildSpec } from './child.js';
import {
  claimDirectory,
  newState,
  readState,
  sitePaths,
  stackPaths,
  writeJson,
  type StackInfo,
  type StackPaths,
  type StackState,
} from './directory.js';
import { endLeftovers } from './leftovers.js';
import { keepLogsBounded } from './logs.js';
import {
  createSocketFolder,
  prepareMysql,
  removeSocketFolder,
  socketPath,
  type MysqlSizes,
} from './mysql.js';
import { planStack, type Plan, type Wishes } from './plan.js';
import { discardReplica } from './replica.js';
import { ReplicaLost, Replication } from './replication.js';
import { Site } from './site.js';
import { Supervisor } from './supervisor.js';

/** The service of another site writes to the socket, and its replica reads from the port. */
interface PrimaryAddress {
  socket: string;
  port: number;
}

interface StackOptions extends Wishes {
  dir: string;
  mysqlSizes?: MysqlSizes;
  binlog?: BinlogSize;
  /** Puts something between a site and the primary, such as a slow network. */
  route?: (primary: PrimaryAddress, site: number) => Promise<PrimaryAddress>;
  /** Fills a new directory, before the stack is announced in `stack.json`. */
  seed?: (info: StackInfo) => Promise<void>;
  /** Told what an operator would want to know, such as a restart. */
  report?: (message: string) => void;
  /** Abandons the start. */
  signal?: AbortSignal;
}

/** The servers of one site or several, kept running in one directory. */
export class Stack {
  readonly paths: StackPaths;
  state!: StackState;
  /** The first holds the primary. */
  readonly sites: Site[] = [];
  private readonly supervisor: Supervisor;
  private readonly stopping = new AbortController();
  private stopped?: Promise<void>;

  private constructor(
    private readonly options: StackOptions,
    private readonly releaseDirectory: () => void,
  ) {
    this.paths = stackPaths(options.dir);
    this.supervisor = new Supervisor(this.paths, options.report);
  }

  /** Resolves once every server answers. If one cannot, nothing is left running. */
  static async start(options: StackOptions, copiedAnew: number[] = []): Promise<Stack> {
    const stack = new Stack(options, await claimDirectory(stackPaths(options.dir)));
    process.on('exit', stack.abandon);
    try {
      await stack.launch();
      return stack;
    } catch (error) {
      await stack.stop();
      if (!(error instanceof ReplicaLost) || copiedAnew.includes(error.site)) throw error;
      options.report?.(`${error.message}; copying it anew`);
      discardReplica(sitePaths(stack.paths, error.site));
      return Stack.start(options, [...copiedAnew, error.site]);
    }
  }

  get info(): StackInfo {
    return this.infoAt(this.sites[0] as Site);
  }

  stop(): Promise<void> {
    return (this.stopped ??= this.shutDown());
  }

  private async launch(): Promise<void> {
    const { paths, options } = this;
    rmSync(paths.info, { force: true });
    const leftovers = await endLeftovers(paths);
    if (leftovers > 0) options.report?.(`ended ${leftovers} servers left behind by an earlier run`);

    const state = (this.state = readState(paths) ?? newState());
    const [first, ...others] = await planStack(paths, state, options);
    state.adminPorts = [first, ...others].map(({ settings }) => settings.admin.port);
    writeJson(paths.state, state);
    for (const site of this.everySitePaths()) {
      mkdirSync(site.run, { recursive: true, mode: 0o700 });
      createSocketFolder(site);
    }
    await (others.length === 0 ? this.startAlone(first) : this.startReplicated(first, others));
    const logs = Array.from(this.supervisor.children, ({ spec }) => spec.log);
    void keepLogsBounded(logs, this.stopping.signal, options.report);
    this.announce();
    this.supervisor.onSpawn = () => this.announce();
  }

  private async startAlone(plan: Plan): Promise<void> {
    const { paths } = this;
    if (hasBinlog(paths)) await (await this.planReplication(plan)).dissolve();
    const { database } = plan.settings.mysql;
    await this.startFirst(plan, await prepareMysql(paths, database, this.options.mysqlSizes));
  }

  private async startReplicated(first: Plan, others: Plan[]): Promise<void> {
    const { route, signal, report } = this.options;
    const replication = await this.planReplication(first);
    await replication.seed(others.length + 1);
    await this.startFirst(first, await replication.prepare(1));
    const primary = { socket: socketPath(this.paths), port: replication.port };
    for (const plan of others) {
      const number = this.sites.length + 1;
      const { socket, port } = (await route?.(primary, number)) ?? primary;
      plan.settings.mysql.socket = socket;
      const site = this.addSite(plan, await replication.prepare(number));
      await site.start(signal, () => replication.follow(number, port));
    }
    void replication.tend(this.sites.length, this.stopping.signal, ({ message }) =>
      report?.(`${message}; the next start copies it anew`),
    );
  }

  private async startFirst(plan: Plan, mysql: ChildSpec): Promise<void> {
    const { seed, signal } = this.options;
    await this.addSite(plan, mysql).start(signal);
    if (!this.state.isNew) return;
    await seed?.(this.info);
    this.state = { ...this.state, isNew: false, hasDemo: seed !== undefined };
    writeJson(this.paths.state, this.state);
  }

  private planReplication({ settings }: Plan): Promise<Replication> {
    const { paths, supervisor } = this;
    const { mysqlSizes: sizes, binlog = DEFAULT_BINLOG_SIZE, signal } = this.options;
    const { database } = settings.mysql;
    return Replication.plan({ paths, database, sizes, binlog, supervisor, signal });
  }

  private addSite(plan: Plan, mysql: ChildSpec): Site {
    const suffix = this.sites.length > 0 ? ` of site ${this.sites.length + 1}` : '';
    const site = new Site(plan, mysql, (spec) =>
      this.supervisor.adopt({ ...spec, name: spec.name + suffix }),
    );
    this.sites.push(site);
    return site;
  }

  private infoAt({ info, settings }: Site): StackInfo {
    const sites = this.sites.map((site) => site.info);
    return { ...info, adminToken: settings.admin.token, secret: settings.secret, sites };
  }

  /** Each site's directory gets a `stack.json`, so that `--dir` can name any. The top one is last. */
  private announce(): void {
    for (const site of this.sites.toReversed()) writeJson(site.paths.info, this.infoAt(site));
  }

  private async shutDown(): Promise<void> {
    this.supervisor.onSpawn = undefined;
    this.stopping.abort();
    const [first, ...others] = this.sites;
    // Their last writes need the primary.
    await Promise.all(others.map((site) => site.stop()));
    await first?.stop();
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
    for (const child of this.supervisor.children) child.kill();
    this.removeTraces();
  };

  private removeTraces(): void {
    for (const site of this.everySitePaths()) {
      rmSync(site.info, { force: true });
      removeSocketFolder(site);
    }
  }

  private everySitePaths(): StackPaths[] {
    const length = this.options.sites ?? 1;
    return Array.from({ length }, (_, index) => sitePaths(this.paths, index + 1));
  }
}
