// The databases of a stack of several sites: one primary, and a replica for each other site.
import { existsSync } from 'node:fs';
import { pause } from '../../base/concurrency/time.js';
import { grantReader, lockOpenAccounts, renewReplicator } from './accounts.js';
import { binlogOptions, hasBinlog, removeBinlog, trimBinlog, type BinlogSize } from './binlog.js';
import type { ChildSpec } from './child.js';
import { MARIADB, MYSQL, type Dialect } from './dialect.js';
import { sitePaths, type StackPaths } from './directory.js';
import {
  asRoot,
  createDatabase,
  findServer,
  prepareMysql,
  type MysqlSizes,
  type Sql,
} from './mysql.js';
import { freePort } from './ports.js';
import { adoptCopy, copyPrimary, discardReplicasAbove, replicationFault } from './replica.js';
import type { Supervisor } from './supervisor.js';

const TEND_MS = 2000;

interface ReplicationOptions {
  paths: StackPaths;
  database: string;
  sizes?: MysqlSizes;
  binlog: BinlogSize;
  supervisor: Supervisor;
  /** Abandons the start. */
  signal?: AbortSignal;
}

/** A replica that can no longer follow. Once it is discarded, the next start copies it anew. */
export class ReplicaLost extends Error {
  constructor(
    readonly site: number,
    fault: string,
  ) {
    super(`the replica of site ${site} cannot follow the primary: ${fault}`);
  }
}

export class Replication {
  private password?: string;
  private readonly siteDatabase: string;

  private constructor(
    private readonly options: ReplicationOptions,
    private readonly dialect: Dialect,
    /** Where the primary listens for its replicas. */
    readonly port: number,
  ) {
    this.siteDatabase = `${options.database}_site`;
  }

  static async plan(options: ReplicationOptions): Promise<Replication> {
    const { isMariadb } = await findServer();
    return new Replication(options, isMariadb ? MARIADB : MYSQL, await freePort());
  }

  /** Gives each of the sites a database, copying the primary's for those that have none. */
  async seed(sites: number): Promise<void> {
    const { paths } = this.options;
    // A primary that ran without its log has writes that no replica could get.
    discardReplicasAbove(paths, hasBinlog(paths) ? sites : 1);
    const all = Array.from({ length: sites }, (_, index) => sitePaths(paths, index + 1));
    const missing = all.slice(1).filter(({ mysqlData }) => !existsSync(mysqlData));
    if (missing.length === 0) return;
    const position = await this.withPrimaryAlone(async (sql) => {
      await lockOpenAccounts(sql);
      return this.dialect.position(sql);
    });
    for (const site of missing) await copyPrimary(paths, site, position);
  }

  /** Makes the directory that of one site again. */
  async dissolve(): Promise<void> {
    const { paths } = this.options;
    discardReplicasAbove(paths, 1);
    await this.withPrimaryAlone((sql) => sql('DROP DATABASE IF EXISTS ??', [this.siteDatabase]));
    removeBinlog(paths);
  }

  async prepare(site: number): Promise<ChildSpec> {
    if (site === 1) {
      // Without names, no account of `localhost` matches a client on TCP.
      const network = ['--bind-address=127.0.0.1', `--port=${this.port}`, '--skip-name-resolve'];
      const spec = await this.preparePrimary(network);
      const createOwn = () => createDatabase(this.options.paths, this.siteDatabase);
      return { ...spec, probe: () => spec.probe().then(createOwn) };
    }
    const { paths, sizes } = this.options;
    return prepareMysql(sitePaths(paths, site), this.siteDatabase, sizes, [
      ...this.dialect.options,
      `--server-id=${site}`,
      '--skip-networking',
      '--skip-log-bin',
      '--relay-log=skein-relay',
      `--max-relay-log-size=${this.options.binlog.fileMb}M`,
    ]);
  }

  /** Points a running replica at the primary, and resolves once it has all that the primary has. */
  async follow(site: number, port: number): Promise<void> {
    const { dialect, siteDatabase } = this;
    const { paths: primary, database, signal } = this.options;
    const paths = sitePaths(primary, site);
    const password = (this.password ??= await asRoot(primary, renewReplicator));
    const position = await asRoot(primary, (sql) => dialect.position(sql));
    await asRoot(paths, async (sql) => {
      await sql('STOP REPLICA');
      await adoptCopy(sql, paths, dialect, siteDatabase);
      await grantReader(sql, database, siteDatabase);
      await dialect.pointAt(sql, port, password);
      await sql('START REPLICA');
      while (!(await dialect.reaches(sql, position))) {
        signal?.throwIfAborted();
        const fault = await replicationFault(sql);
        if (fault) throw new ReplicaLost(site, fault);
      }
    });
  }

  /** Until the signal, keeps the binary log to its size, and tells once of each replica lost. */
  async tend(sites: number, until: AbortSignal, lost: (error: ReplicaLost) => void): Promise<void> {
    const { paths, binlog } = this.options;
    const told = new Set<number>();
    const round = async () => {
      await asRoot(paths, (sql) => trimBinlog(sql, binlog));
      for (let site = 2; site <= sites; site++) {
        const fault = await asRoot(sitePaths(paths, site), replicationFault);
        if (!fault || told.has(site)) continue;
        told.add(site);
        lost(new ReplicaLost(site, fault));
      }
    };
    while (!until.aborted) {
      // A server that is down is reported and restarted by its supervisor.
      await round().catch(() => undefined);
      await pause(TEND_MS, until);
    }
  }

  private preparePrimary(network: string[]): Promise<ChildSpec> {
    const { paths, database, sizes, binlog } = this.options;
    const log = binlogOptions(this.siteDatabase, binlog);
    const role = [...this.dialect.options, '--server-id=1', ...log, ...network];
    return prepareMysql(paths, database, sizes, role);
  }

  /** With nobody else connected. The primary has recovered and stopped cleanly afterwards. */
  private async withPrimaryAlone<T>(work: (sql: Sql) => Promise<T>): Promise<T> {
    const spec = await this.preparePrimary(['--skip-networking']);
    const { paths, supervisor, signal } = this.options;
    return supervisor.runBriefly(spec, () => asRoot(paths, work), signal);
  }
}
