// Every host is loopback, and a route is a proxy in this process.
import { groupMembers } from '../../../dist/cli/stack/process-group.js';
import { cutOff } from '../faults.js';
import { startProxy } from '../proxy.js';

export class Relays {
  cutsAnyLink = false;
  #routes = [];

  constructor(t) {
    this.t = t;
  }

  addHost() {
    return { ip: '127.0.0.1', wrap: (spec) => spec };
  }

  async route(server, port, client) {
    const proxy = await startProxy(this.t, `${server.ip}:${port}`, { opaque: true });
    this.#routes.push({ server, client, proxy });
    return proxy.address;
  }

  cut(clients, servers, scene) {
    const routes = this.#routes.filter(
      ({ server, client }) => servers.includes(server) && (!client || clients.includes(client)),
    );
    const isShared = routes.some(({ client }) => !client);
    const processes = clients.flatMap(({ child }) => groupMembers(child.pid));
    const isChosen = (peer) => !isShared || processes.some(({ pid }) => peer.isFrom(pid));
    const proxies = routes.map(({ proxy }) => proxy);
    return cutOff(proxies, isChosen, scene);
  }
}
