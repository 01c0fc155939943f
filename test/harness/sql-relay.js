import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { scratchDirectory } from './scratch.js';

const HEADER = 4;
const QUERY = 3;

/** Calls `onQuery` with the text of each query in a client's bytes. */
function queryReader(onQuery) {
  let rest = Buffer.alloc(0);
  return (bytes) => {
    rest = Buffer.concat([rest, bytes]);
    for (let end; rest.length >= HEADER && rest.length >= (end = HEADER + rest.readUIntLE(0, 3));) {
      if (rest[3] === 0 && rest[HEADER] === QUERY) onQuery(rest.toString('utf8', HEADER + 1, end));
      rest = rest.subarray(end);
    }
  };
}

/**
 * Stands before a database's socket, and gives the path of its own. `delayMs` is added to each round
 * trip. `watch` is called for each connection, and gives a function that sees its queries.
 */
export async function startSqlRelay(t, path, { delayMs = 0, watch } = {}) {
  const sockets = new Set();
  const inTime = (step) => (delayMs > 0 ? setTimeout(step, delayMs) : step());
  const server = createServer((client) => {
    const upstream = connect(path);
    for (const socket of [client, upstream]) {
      sockets.add(socket.on('error', () => {}).on('close', () => sockets.delete(socket)));
    }
    if (watch) client.on('data', queryReader(watch()));
    client.on('data', (bytes) => inTime(() => upstream.write(bytes)));
    client.on('close', () => inTime(() => upstream.end()));
    upstream.pipe(client);
  });
  const own = join(scratchDirectory(), 'sql.sock');
  await once(server.listen(own), 'listening');
  t.teardown(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return own;
}
