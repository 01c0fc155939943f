import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import t from 'tap';
import { hearHangUps } from '../../../dist/social/writes/asker.js';

/** Both ends of a new connection. */
async function connection(t) {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const far = connect(server.address().port, '127.0.0.1');
  const [[near]] = await Promise.all([once(server, 'connection'), once(far, 'connect')]);
  server.close();
  t.teardown(() => [near, far].forEach((socket) => socket.destroy()));
  return { near: near.resume(), far };
}

/** Holds the event loop until the kernel has the socket in CLOSE_WAIT. */
function stallUntilHungUp({ localPort, remotePort }) {
  const hex = (port) => port.toString(16).padStart(4, '0');
  const row = new RegExp(`:${hex(localPort)} \\w+:${hex(remotePort)} 08 `, 'i');
  const deadline = Date.now() + 30_000;
  while (!row.test(readFileSync('/proc/net/tcp', 'utf8'))) {
    if (Date.now() > deadline) throw new Error('the hang-up did not arrive');
  }
}

t.test('a hang-up is heard that came after the poll which brought the locks', async (t) => {
  const [caller, database] = [await connection(t), await connection(t)];
  database.far.write('locked');
  await once(database.near, 'data');
  caller.far.destroy();
  stallUntilHungUp(caller.near);
  await hearHangUps();
  t.equal(caller.near.writable, false);
});
