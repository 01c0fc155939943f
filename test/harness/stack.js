import { readFileSync } from 'node:fs';
import { createPool } from 'mysql2/promise';
import { assign, readSources } from '../../dist/base/settings/load.js';
import { signalGroup } from '../../dist/cli/stack/process-group.js';
import { Stack } from '../../dist/cli/stack/stack.js';
import { runSkein, spawnSkein } from './cli.js';
import { copyEmptyDatabase, SMALL_MYSQL } from './empty-database.js';
import { freezeGroup } from './freeze.js';
import { HttpClient, mintToken } from './http.js';
import { Link } from './link.js';
import { memcachedCommand } from './memcached.js';
import { unexpectedFaults } from './nginx-log.js';
import { scratchDirectory } from './scratch.js';
import { until } from './until.js';

export { freePort } from '../../dist/cli/stack/ports.js';
export { seededRandom } from './random.js';
export { until };

/**
 * Starts an empty stack with the code behind `skein up`, and stops it at teardown. The test then
 * fails if nginx logged an alert or a sanitizer report that it did not declare by `expectAlert`.
 * `set` holds settings by dotted key. Without a test (`t` is null), call `stop` yourself.
 * With `sites`, the stack is the first site, and `stack.sites` has them all. Each other site
 * reaches the primary through its `link`, which sites.js can slow or cut, unless `direct` is set.
 */
export async function startStack(t, options = {}) {
  const { set = {}, cacheNodes = 1, dir = scratchDirectory(), mysqlSizes = SMALL_MYSQL } = options;
  const flags = Object.entries(set).map(([key, value]) => `${key}=${value}`);
  const assignments = [...assign({ 'nginx.port': 0 }, 'test'), ...readSources({ set: flags })];
  const { sites = 1, direct = false, binlog, report } = options;
  const links = [];
  const route = direct
    ? undefined
    : (primary, site) => (links[site - 1] = new Link()).open(primary);
  const wishes = { dir, assignments, cacheNodes, mysqlSizes, sites, binlog, report, route };
  if (mysqlSizes === SMALL_MYSQL) await copyEmptyDatabase(dir);
  const running = await Stack.start(wishes);
  const all = running.sites.map((site, index) => new TestStack(running, site, links[index]));
  for (const site of all) site.sites = all;
  const [stack] = all;
  t?.teardown(() => stack.stop());
  return stack;
}

/** Has the fields of `stack.json`, `dir` and `settings`, and the means to use and to break it. */
class TestStack {
  #stack;
  #site;
  #pool;
  /** As it was at the stop: a later stack in the directory may remove the file. */
  #nginxLog;
  #expectedAlerts = [];

  constructor(stack, site, link) {
    const { pids: _pids, ...info } = { ...stack.info, ...site.info };
    Object.assign(this, info, { dir: site.paths.root, settings: site.settings, link });
    this.#site = site;
    this.#stack = stack;
    /** The public API through nginx. `get`, `head` and `post` on the stack are short for it. */
    this.http = new HttpClient(info.url, { secret: info.secret });
    /** The public API at the control service, past nginx. */
    this.direct = new HttpClient(info.apiUrl, { secret: info.secret });
    this.admin = new HttpClient(info.adminUrl, { token: info.adminToken });
  }

  get pids() {
    return this.#site.info.pids;
  }

  get = (path, options) => this.http.get(path, options);
  head = (path, options) => this.http.head(path, options);
  post = (path, options) => this.http.post(path, options);

  /** For a user id or `'service'`. */
  token = (who, claims) => mintToken(this.secret, who, claims);

  /** Posts to an admin route that starts a job, and returns the job once it is done or failed. */
  async job(path, options) {
    const reply = await this.admin.post(path, options);
    if (reply.status !== 202) throw new Error(`${path} answered ${reply.status}: ${reply.text}`);
    return until(async () => {
      const { json } = await this.admin.get(`/admin/jobs/${reply.json.job.id}`);
      return ['done', 'failed'].includes(json.state) && json;
    }, `the job of ${path}`);
  }

  /** The rows of a query, with BIGINT values as strings. */
  async sql(query, values) {
    const [rows] = await this.#sqlPool().query(query, values);
    return rows;
  }

  /** For statements that must share a connection. Release it afterwards. */
  sqlConnection = () => this.#sqlPool().getConnection();

  #sqlPool() {
    this.#pool ??= createPool({
      socketPath: this.mysqlSocket,
      user: 'root',
      database: this.settings.mysql.database,
      supportBigNumbers: true,
      bigNumberStrings: true,
    });
    return this.#pool;
  }

  /** A raw command to a cache node, such as `flush_all`. */
  cache = (command, node = 0) => memcachedCommand(this.memcached[node], command);

  /** Runs `skein ARGS --dir DIR` to its end: {code, stdout, stderr}. */
  cli = (args, options) => runSkein([...args, '--dir', this.dir], options);
  spawnCli = (args, options) => spawnSkein([...args, '--dir', this.dir], options);

  // A child is 'nginx', 'control', 'mysql' or 'memcached', the last with an optional node number.

  /** Signals a child, and resolves once its replacement serves. */
  async kill(name, { node = 0, signal = 'SIGKILL' } = {}) {
    const child = this.#child(name, node);
    const { pid } = child;
    process.kill(pid, signal);
    await until(() => child.pid !== pid, `${name} to be restarted`);
    await this.whenServing(name, { node });
    if (name === 'nginx') this.http.close();
  }

  whenServing(name, { node = 0 } = {}) {
    const { spec } = this.#child(name, node);
    return until(() => spec.probe().then(() => true), `${name} to serve`);
  }

  freeze(name, { node = 0 } = {}) {
    freezeGroup(this.#child(name, node).pid);
  }

  thaw(name, { node = 0 } = {}) {
    signalGroup(this.#child(name, node).pid, 'SIGCONT');
  }

  /** All that the child has logged. */
  log = (name) => readFileSync(this.#child(name, 0).spec.log, 'utf8');

  expectAlert(pattern) {
    this.#expectedAlerts.push(pattern);
  }

  /** Stops every site. */
  async stop() {
    // A pool ends only when a frozen or killed server lets it, which stopping the stack sees to.
    await Promise.all([...this.sites.map((site) => site.#disconnect()), this.#stack.stop()]);
    for (const { link } of this.sites) link?.close();
    const faults = this.sites.flatMap((site) =>
      unexpectedFaults((site.#nginxLog ??= site.log('nginx')), site.#expectedAlerts),
    );
    if (faults.length > 0) throw new Error(`nginx logged a fault:\n${faults.join('\n')}`);
  }

  async #disconnect() {
    for (const client of [this.http, this.direct, this.admin]) client.close();
    const pool = this.#pool;
    this.#pool = undefined;
    await pool?.end().catch(() => {});
  }

  #child(name, node) {
    const child = [this.#site.children[name]].flat()[node];
    if (!child) throw new Error(`the stack has no ${name} number ${node}`);
    return child;
  }
}
