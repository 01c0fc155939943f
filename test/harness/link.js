import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../../dist/cli/stack/ports.js';
import { scratchDirectory } from './scratch.js';

/** The network between a site and the primary: it carries the service's writes and replication. */
export class Link {
  /** 'up', 'refusing' or 'silent'. */
  #state = 'up';
  #servers = [];
  #sockets = new Set();
  replicationDelayMs = 0;

  /** Resolves with the address that stands for the primary's. */
  async open(primary) {
    const own = { socket: join(scratchDirectory(), 'link.sock'), port: await freePort() };
    const loopback = (port) => ({ host: '127.0.0.1', port });
    await this.#relay({ path: own.socket }, { path: primary.socket }, () => 0);
    await this.#relay(loopback(own.port), loopback(primary.port), () => this.replicationDelayMs);
    return own;
  }

  /** A silent cut drops every byte and tells neither end, as a dead router does. */
  cut({ silent = false } = {}) {
    this.#state = silent ? 'silent' : 'refusing';
    if (!silent) this.#dropConnections();
  }

  mend() {
    if (this.#state !== 'up') this.#dropConnections();
    this.#state = 'up';
  }

  close() {
    this.cut();
    for (const server of this.#servers) server.close();
  }

  async #relay(from, to, replyDelayMs) {
    const server = createServer({ noDelay: true }, (client) => {
      this.#track(client);
      if (this.#state === 'refusing') client.destroy();
      if (this.#state !== 'up') return;
      const upstream = this.#track(connect({ ...to, noDelay: true }));
      this.#forward(client, upstream, () => 0);
      this.#forward(upstream, client, replyDelayMs);
    });
    this.#servers.push(server.unref());
    await once(server.listen(from), 'listening');
  }

  #forward(source, target, delayMs) {
    let earlier = Promise.resolve();
    const inOrder = (step) => {
      const due = delayMs() > 0 && sleep(delayMs());
      earlier = Promise.all([earlier, due]).then(() => this.#state === 'up' && step());
    };
    source.on('data', (bytes) => inOrder(() => target.write(bytes)));
    source.on('close', () => inOrder(() => target.end()));
  }

  #track(socket) {
    this.#sockets.add(socket);
    return socket.on('error', () => {}).on('close', () => this.#sockets.delete(socket));
  }

  #dropConnections() {
    for (const socket of this.#sockets) socket.destroy();
  }
}
