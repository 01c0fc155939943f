import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { freePort } from '../../dist/stack/ports.js';

/** A way to a server that can die, or stop passing its answers on. */
export async function startRelay(t, port) {
  const sockets = [];
  const relay = { port: await freePort(), mute: false };
  const server = createServer((client) => {
    const upstream = connect(port, '127.0.0.1');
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
