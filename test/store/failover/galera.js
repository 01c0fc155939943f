// A three-node MariaDB Galera cluster. It needs mariadb-server-core and galera-4.
import { cpSync, existsSync } from 'node:fs';
import { createConnection } from 'mysql2/promise';
import { Child } from '../../../dist/cli/stack/child.js';
import { stackPaths } from '../../../dist/cli/stack/directory.js';
import { createSocketFolder, prepareMysql, socketPath } from '../../../dist/cli/stack/mysql.js';
import { freePort } from '../../../dist/cli/stack/ports.js';
import { checkout, spawnProgram } from '../../harness/cli.js';
import { scratchDirectory } from '../../harness/scratch.js';

const PROVIDER = '/usr/lib/galera/libgalera_smm.so';
const SIZES = { bufferPoolMb: 64, redoLogMb: 32 };
const LOOPBACK = { ip: '127.0.0.1', wrap: (spec) => spec };
const env = {
  ...process.env,
  PATH: `${process.env.PATH}:${checkout}test/store/failover`,
  SKEIN_TEST_TRANSFERS: scratchDirectory(),
};

class Node {
  paths = stackPaths(scratchDirectory());
  #server;

  static async create(host, index) {
    const node = new Node();
    [node.port, node.groupPort, node.transferPort] = await Promise.all([1, 2, 3].map(freePort));
    node.host = host;
    node.serverId = index + 1;
    node.address = `${host.ip}:${node.port}`;
    node.groupAddress = `${host.ip}:${node.groupPort}`;
    createSocketFolder(node.paths);
    process.prependListener('exit', () => node.#server?.kill());
    return node;
  }

  /** As root. Rows come as arrays, with BIGINTs as strings. */
  connect() {
    return createConnection({
      socketPath: socketPath(this.paths),
      user: 'root',
      rowsAsArray: true,
      supportBigNumbers: true,
      bigNumberStrings: true,
    });
  }

  /** Gives the last statement's rows. */
  async sql(...statements) {
    const connection = await this.connect();
    try {
      let rows;
      for (const statement of statements) [rows] = await connection.query(statement);
      return rows;
    } finally {
      await connection.end();
    }
  }

  /** A query that sees all that the cluster has committed. */
  read = (query, database = 'skein') =>
    this.sql('SET wsrep_sync_wait = 1', `USE ${database}`, query);

  status = async (name) => (await this.sql(`SHOW GLOBAL STATUS LIKE '${name}'`))[0][1];

  /** With no Galera, to make the data directory. */
  async startAlone() {
    await this.#start(await prepareMysql(this.paths, 'skein', SIZES));
  }

  /** Joins the nodes at `peers`, or with none founds the cluster. */
  async join(peers, flags = []) {
    const spec = await this.#spec(peers, flags);
    await this.#start({ ...spec, env, probe: () => this.#isSynced(), readySeconds: 90 });
  }

  /** After a kill, as `galera_recovery` does it. */
  async rejoin(peers) {
    const { command, args } = await this.#spec(peers, ['--wsrep-recover']);
    const { stderr } = await spawnProgram(command, args).finished;
    const [, position] = /Recovered position: (\S+)/.exec(stderr);
    await this.join(peers, [`--wsrep-start-position=${position}`]);
  }

  signal = (name) => process.kill(this.#server.pid, name);

  kill() {
    this.#server?.kill();
    return this.#server?.stop();
  }

  stop = () => this.#server.stop();

  #start(spec) {
    this.#server = new Child(spec);
    return this.#server.start();
  }

  async #spec(peers, flags) {
    const { ip, wrap } = this.host;
    const options = [
      `gmcast.listen_addr=tcp://${this.groupAddress}`,
      `ist.recv_addr=${ip}:${this.transferPort}`,
      'gcache.size=128M',
    ];
    const spec = await prepareMysql(this.paths, 'skein', SIZES, [
      ...[`--bind-address=${ip}`, `--port=${this.port}`, '--skip-name-resolve'],
      `--server-id=${this.serverId}`,
      '--binlog-format=ROW',
      '--innodb-autoinc-lock-mode=2',
      '--wsrep-on=ON',
      `--wsrep-provider=${PROVIDER}`,
      `--wsrep-provider-options=${options.join(';')}`,
      `--wsrep-node-address=${this.groupAddress}`,
      `--wsrep-cluster-address=gcomm://${peers.map((peer) => peer.groupAddress)}`,
      '--wsrep-sst-method=incremental',
      `--wsrep-sst-receive-address=${ip}:${this.transferPort}`,
      ...flags,
    ]);
    return wrap(spec);
  }

  async #isSynced() {
    const state = await this.status('wsrep_local_state_comment');
    if (state !== 'Synced') throw new Error(state);
  }
}

/** Gives the nodes. They have the database `skein`, and the account `skein` with `password`. */
export async function startGalera(t, hosts = [LOOPBACK, LOOPBACK, LOOPBACK]) {
  if (!existsSync(PROVIDER)) throw new Error(`cannot find ${PROVIDER}: install galera-4`);
  const nodes = await Promise.all(hosts.map(Node.create));
  t.teardown(() => Promise.all(nodes.map((node) => node.kill())));
  const [first, ...others] = nodes;
  await first.startAlone();
  await first.stop();
  await first.join([]);
  await first.sql("CREATE USER skein IDENTIFIED BY 'password'", 'GRANT ALL ON `skein%`.* TO skein');
  await first.stop();
  for (const { paths } of others) {
    cpSync(first.paths.mysqlData, paths.mysqlData, { recursive: true });
  }
  await first.join([]);
  for (const node of others) await node.join([first]);
  return nodes;
}
