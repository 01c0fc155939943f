import assert from 'node:assert/strict';
import { mkdirSync, readFileSync } from 'node:fs';
import { addressOf, urlOf } from '../../dist/base/settings/address.js';
import { Child } from '../../dist/cli/stack/child.js';
import { stackPaths } from '../../dist/cli/stack/directory.js';
import { exchange, freePort } from '../../dist/cli/stack/ports.js';
import { prepareControl, prepareMemcached, prepareNginx } from '../../dist/cli/stack/servers.js';
import { HttpClient } from '../harness/http.js';
import { unexpectedFaults } from '../harness/nginx-log.js';
import { queueOf } from '../harness/posts.js';
import { scratchDirectory } from '../harness/scratch.js';
import { until } from '../harness/until.js';
import { startGalera } from '../store/failover/galera.js';
import { settingsFor } from '../store/failover/site.js';
import { startNetwork } from './network/network.js';
import { NODE_MB, readTrustState, SMALL_TIMELINES } from './site.js';
import { USERS } from './writers.js';

/** Galera alone takes several seconds to give up on a node, and to take it back. */
const PATIENCE = { timeoutMs: 120_000 };

const children = [];
// Each server has a listener that ends it.
process
  .setMaxListeners(30)
  .prependListener('exit', () => children.forEach((child) => child.kill()));

async function startChild(t, host, spec) {
  const child = (host.child = new Child(host.wrap(spec)));
  children.push(child);
  t.teardown(() => (child.kill(), child.stop()));
  await child.start();
}

const postProbe = (front) =>
  front.post('/1.1/statuses/update.json', { as: 999, form: { status: 'probe' } });

function newPaths() {
  const paths = stackPaths(scratchDirectory());
  mkdirSync(paths.run, { recursive: true });
  return paths;
}

async function startCacheNode(t, network) {
  const [host, port] = [await network.addHost(), await freePort()];
  const spec = prepareMemcached(scratchDirectory(), port, NODE_MB);
  const args = spec.args.map((word) => (word === '127.0.0.1' ? host.ip : word));
  const probe = () => exchange({ host: host.ip, port }, 'version\r\n');
  await startChild(t, host, { ...spec, args, probe });
  return Object.assign(host, { address: await network.route(host, port) });
}

/** A service, with an nginx of its own. */
async function startFront(t, { service, nginx }, databases, common) {
  const set = { ...common };
  for (const name of ['nginx', 'api', 'admin', 'trust']) {
    set[`${name}.host`] = (name === 'nginx' ? nginx : service).ip;
    set[`${name}.port`] = await freePort();
  }
  const settings = settingsFor(databases, 'skein', set);
  const paths = newPaths();
  await startChild(t, service, prepareControl(paths, settings));
  await startChild(t, nginx, prepareNginx(paths, settings));
  const http = new HttpClient(urlOf(settings.nginx), { secret: settings.secret });
  const admin = new HttpClient(urlOf(settings.admin), { token: settings.admin.token });
  t.teardown(() => {
    for (const client of [http, admin]) client.close();
    assert.deepEqual(unexpectedFaults(readFileSync(paths.nginxLog, 'utf8')), []);
  });
  const { get, post } = http;
  return { service, nginx, http, admin, get, post, trustAddress: addressOf(settings.trust) };
}

function startFanout(t, host, databases, common) {
  const spec = prepareControl(newPaths(), settingsFor(databases, 'skein', common));
  const args = spec.args.map((word) => (word === 'serve' ? 'worker' : word));
  const probe = async () => assert.match(readFileSync(spec.log, 'utf8'), /is ready/);
  return startChild(t, host, { ...spec, name: 'a fan-out worker', args, probe });
}

/**
 * Two nginx, two services, two fan-out workers, three cache nodes and Galera, each on a host of its
 * own. Any can be cut off from the cache, and the second service and worker from the database too.
 */
export class Cluster {
  patience = PATIENCE;
  /** A service that has lost its database answers 503, and may make the write all the same. */
  keepsToOneService = true;

  static async start(t, replicas) {
    const site = new Cluster();
    const network = (site.network = startNetwork(t));
    const several = (length, make) => Promise.all(Array.from({ length }, make));
    const addHost = () => network.addHost();
    site.databases = await several(3, addHost);
    site.galera = await startGalera(t, site.databases);
    site.nodes = await several(3, () => startCacheNode(t, network));
    site.fanouts = await several(2, addHost);
    const [first, second] = await several(2, async () => ({
      service: await addHost(),
      nginx: await addHost(),
    }));
    const routesOf = (client) =>
      Promise.all(
        site.galera.map(async ({ host, port }) => ({
          address: await network.route(host, port, client),
        })),
      );
    const set = {
      ...SMALL_TIMELINES,
      reads: 'public',
      writes: 'token',
      'fanout.enabled': false,
      'cache.nodes': site.nodes.map(({ address }) => address),
      'cache.replicas': replicas,
      'cache.timeoutMs': 2000,
    };
    // First, since it makes the tables.
    site.stack = await startFront(t, first, site.galera, set);
    site.stack.sql = (query, values) => site.#rows(query, values);
    [site.second] = await Promise.all([
      startFront(t, second, await routesOf(second.service), set),
      startFanout(t, site.fanouts[0], site.galera, set),
      startFanout(t, site.fanouts[1], await routesOf(site.fanouts[1]), set),
    ]);
    return site;
  }

  get fronts() {
    return [this.stack, this.second];
  }

  async #rows(sql, values) {
    const connection = await this.galera[0].connect();
    try {
      await connection.query('USE skein');
      await connection.query('SET wsrep_sync_wait = 1');
      return (await connection.query({ sql, values, rowsAsArray: false }))[0];
    } finally {
      await connection.end();
    }
  }

  async shares({ child: { pid } }) {
    return (await queueOf(this.stack)).workers.some((name) => name.includes(`:${pid}:`));
  }

  /** The database node that has most of Skein's connections. */
  async nodeInUse() {
    const query = "SELECT COUNT(*) FROM information_schema.processlist WHERE user = 'skein'";
    const counts = await Promise.all(this.galera.map(async (node) => +(await node.sql(query))));
    return this.galera[counts.indexOf(Math.max(...counts))];
  }

  /** Resolves once each nginx has given pages of so many lists that every cache node has some. */
  async whenReading() {
    const whenRead = (front, user_id) => {
      const read = () => front.get('/1.1/followers/ids.json', { query: { user_id } });
      return until(async () => (await read()).status === 200, 'a page', PATIENCE);
    };
    await Promise.all(this.fronts.flatMap((front) => USERS.map((user) => whenRead(front, user))));
  }

  /** Resolves once the second service has noticed that it has no database. */
  async whenRefusing() {
    const isRefused = async () => (await postProbe(this.second)).status === 503;
    await until(isRefused, 'a write to be refused', PATIENCE);
  }

  /** Resolves once a post that is made from now on has been delivered. */
  async whenDelivering() {
    const lastId = async () => (await postProbe(this.stack)).json.id_str;
    const id = BigInt(await until(lastId, 'a post', PATIENCE));
    const isPassed = async () => BigInt((await queueOf(this.stack)).watermark) >= id;
    await until(isPassed, 'the watermark to pass it', PATIENCE);
  }

  async whenWhole() {
    for (const node of this.galera) {
      const isJoined = async () =>
        (await node.status('wsrep_local_state_comment')) === 'Synced' &&
        (await node.status('wsrep_cluster_size')) === '3';
      await until(isJoined, `${node.address} to be in the cluster`, PATIENCE);
    }
    for (const { trustAddress } of this.fronts) {
      const allIn = async () => {
        const state = await readTrustState(trustAddress);
        assert.equal(state.match(/ in$/gm)?.length, 3, state);
        return true;
      };
      await until(allIn, 'every cache node to be trusted', PATIENCE);
    }
    for (const worker of this.fanouts)
      await until(() => this.shares(worker), 'both workers to share', PATIENCE);
    await this.whenDelivering();
  }
}
