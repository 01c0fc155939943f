import { readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { Child } from '../../dist/cli/stack/child.js';
import { stackPaths } from '../../dist/cli/stack/directory.js';
import { prepareMemcached } from '../../dist/cli/stack/servers.js';
import { startSecondService } from '../harness/more-processes.js';
import { scratchDirectory } from '../harness/scratch.js';
import { freePort, startStack, until } from '../harness/stack.js';
import { startProxy } from './proxy.js';

export const NODE_MB = 8;
export const SMALL_TIMELINES = { 'timeline.window': 8, 'timeline.pullAbove': 3 };
const SETTINGS = {
  ...SMALL_TIMELINES,
  'nginx.workers': 2,
  'trust.leaseMs': 500,
  'cache.timeoutMs': 400,
};

export async function startNode(t) {
  const port = await freePort();
  const child = new Child(prepareMemcached(scratchDirectory(), port, NODE_MB));
  const endWithUs = () => child.kill();
  process.on('exit', endWithUs);
  t.teardown(() => child.stop().finally(() => process.off('exit', endWithUs)));
  await child.start();
  const address = `127.0.0.1:${port}`;
  return { child, address, proxy: await startProxy(t, address) };
}

/** As the service would give it to the module now. */
export async function readTrustState(address) {
  const [host, port] = address.split(':');
  const socket = connect(Number(port), host).setEncoding('latin1');
  socket.write('get skein:trust\r\n');
  let reply = '';
  for await (const text of socket) if (/(END|ERROR.*)\r\n$/.test((reply += text))) break;
  return reply.split('\r\n')[1];
}

/** Three cache nodes and the trust port, each behind a proxy; two workers; two services. */
export class Site {
  /** `t` needs only a `teardown`. */
  static async start(t, replicas, settings) {
    const site = new Site();
    site.nodes = [await startNode(t), await startNode(t), await startNode(t)];
    const names = site.nodes.map(({ proxy }) => proxy.address);
    site.stack = await startStack(t, {
      set: { ...SETTINGS, ...settings, 'cache.nodes': names.join(), 'cache.replicas': replicas },
    });
    site.second = await startSecondService(null, site.stack);
    t.teardown(() => site.second.stop());
    site.trustProxy = await startProxy(t, site.stack.trustAddress);

    const file = stackPaths(site.stack.dir).nginxConfig;
    const config = readFileSync(file, 'utf8')
      .replace(site.stack.trustAddress, site.trustProxy.address)
      // Or one worker would take nearly every connection.
      .replace('backlog=', 'reuseport backlog=');
    writeFileSync(file, config);
    await site.reload();
    return site;
  }

  get workers() {
    const { nginx } = this.stack.pids;
    const children = readFileSync(`/proc/${nginx}/task/${nginx}/children`, 'latin1');
    return children.split(' ').filter(Boolean).map(Number);
  }

  whenReplaced(pids) {
    return until(() => {
      const { workers } = this;
      return workers.length === 2 && !workers.some((pid) => pids.includes(pid));
    }, 'new nginx workers');
  }

  async reload() {
    await this.whenReplaced([]);
    const { workers } = this;
    process.kill(this.stack.pids.nginx, 'SIGHUP');
    await this.whenReplaced(workers);
  }

  async restartSecond() {
    const { port } = new URL(this.second.http.url);
    await this.second.stop('SIGKILL');
    this.second = await startSecondService(null, this.stack, { 'api.port': port });
  }

  trustState() {
    return readTrustState(this.stack.trustAddress);
  }

  whenWhole() {
    const allIn = async () => (await this.trustState()).match(/ in$/gm).length === 3;
    return until(allIn, 'every cache node to be trusted');
  }
}
