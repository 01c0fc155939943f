import assert from 'node:assert/strict';
import { mkdirSync, readFileSync } from 'node:fs';
import { addressOf, urlOf } from '../../dist/base/settings/address.js';
import { Child } from '../../dist/cli/stack/child.js';
import { stackPaths } from '../../dist/cli/stack/directory.js';
import { freePort } from '../../dist/cli/stack/ports.js';
import { prepareControl, prepareNginx } from '../../dist/cli/stack/servers.js';
import { HttpClient } from '../harness/http.js';
import { unexpectedFaults } from '../harness/nginx-log.js';
import { queueOf } from '../harness/posts.js';
import { scratchDirectory } from '../harness/scratch.js';
import { until } from '../harness/until.js';
import { startGalera } from '../store/failover/galera.js';
import { settingsFor } from '../store/failover/site.js';
import { startProxy } from './proxy.js';
import { readTrustState, SMALL_TIMELINES, startNode } from './site.js';

/** Galera alone takes several seconds to give up on a node, and to take it back. */
const PATIENCE = { timeoutMs: 120_000 };

const children = [];
// Each server has a listener that ends it.
process
  .setMaxListeners(30)
  .prependListener('exit', () => children.forEach((child) => child.kill()));

async function startChild(t, spec) {
  const child = new Child(spec);
  children.push(child);
  t.teardown(() => (child.kill(), child.stop()));
  await child.start();
  return child;
}

function newPaths() {
  const paths = stackPaths(scratchDirectory());
  mkdirSync(paths.run, { recursive: true });
  return paths;
}

/** A service, with an nginx of its own. */
async function startFront(t, hosts, common) {
  const set = { ...common };
  for (const name of ['nginx', 'api', 'admin', 'trust']) set[`${name}.port`] = await freePort();
  const settings = settingsFor(hosts, 'skein', set);
  const paths = newPaths();
  const service = await startChild(t, prepareControl(paths, settings));
  const nginx = await startChild(t, prepareNginx(paths, settings));
  const http = new HttpClient(urlOf(settings.nginx), { secret: settings.secret });
  const admin = new HttpClient(urlOf(settings.admin), { token: settings.admin.token });
  t.teardown(() => {
    for (const client of [http, admin]) client.close();
    assert.deepEqual(unexpectedFaults(readFileSync(paths.nginxLog, 'utf8')), []);
  });
  const { get, post } = http;
  return { service, nginx, http, admin, get, post, trustAddress: addressOf(settings.trust) };
}

function startFanout(t, hosts, common) {
  const spec = prepareControl(newPaths(), settingsFor(hosts, 'skein', common));
  const args = spec.args.map((word) => (word === 'serve' ? 'worker' : word));
  const probe = async () => assert.match(readFileSync(spec.log, 'utf8'), /is ready/);
  return startChild(t, { ...spec, name: 'a fan-out worker', args, probe });
}

/**
 * Two nginx, two services, two fan-out workers, three cache nodes and Galera. Everything reaches the
 * cache through proxies, and the second service and the second worker the database too.
 */
export class Cluster {
  patience = PATIENCE;
  /** A service that has lost its database answers 503, and may make the write all the same. */
  keepsToOneService = true;

  static async start(t, replicas) {
    const site = new Cluster();
    site.galera = await startGalera(t);
    site.nodes = [await startNode(t), await startNode(t), await startNode(t)];
    const routes = () =>
      Promise.all(site.galera.map(({ address }) => startProxy(t, address, { opaque: true })));
    site.routes = { service: await routes(), worker: await routes() };
    const set = {
      ...SMALL_TIMELINES,
      reads: 'public',
      writes: 'token',
      'fanout.enabled': false,
      'cache.nodes': site.nodes.map(({ proxy }) => proxy.address),
      'cache.replicas': replicas,
      'cache.timeoutMs': 2000,
    };
    // First, since it makes the tables.
    site.stack = await startFront(t, site.galera, set);
    site.stack.sql = (query, values) => site.#rows(query, values);
    [site.second, ...site.fanouts] = await Promise.all([
      startFront(t, site.routes.service, set),
      startFanout(t, site.galera, set),
      startFanout(t, site.routes.worker, set),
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

  async shares({ pid }) {
    return (await queueOf(this.stack)).workers.some((name) => name.includes(`:${pid}:`));
  }

  /** The database node that has most of Skein's connections. */
  async nodeInUse() {
    const query = "SELECT COUNT(*) FROM information_schema.processlist WHERE user = 'skein'";
    const counts = await Promise.all(this.galera.map(async (node) => +(await node.sql(query))));
    return this.galera[counts.indexOf(Math.max(...counts))];
  }

  /** Resolves once a post that is made from now on has been delivered. */
  async whenDelivering() {
    const lastId = async () => {
      const reply = await this.stack.post('/1.1/statuses/update.json', {
        as: 999,
        form: { status: 'probe' },
      });
      return reply.json.id_str;
    };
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
