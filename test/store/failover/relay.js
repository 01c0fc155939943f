import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { freePort } from '../../../dist/cli/stack/ports.js';

/** A way to a server that can die, stop passing its answers on, or lead new connections elsewhere. */
export async function startRelay(t, port) {
  const sockets = [];
  const relay = { port: await freePort(), mute: false, target: port };
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect(relay.target, '127.0.0.1');
    for (const socket of [client, upstream]) sockets.push(socket.on('error', () => {}));
    client.pipe(upstream).on('data', (bytes) => relay.mute || client.write(bytes));
  });
  await once(server.listen(relay.port, '127.0.0.1'), 'listening');
  relay.die = () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  t.teardown(relay.die);
  return relay;
}
