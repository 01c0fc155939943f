import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { listen } from '../module/peers.js';

const BINARY_MAGIC = 0x80;
const HEADER = 24;

/** Whether process `pid` holds the other end of this loopback connection. */
function isFrom(pid, { remotePort, localPort }) {
  const hex = (port) => port.toString(16).toUpperCase().padStart(4, '0');
  const ends = `:${hex(remotePort)} 0100007F:${hex(localPort)} `;
  const rows = readFileSync('/proc/net/tcp', 'latin1').split('\n');
  const row = rows.find((line) => line.includes(ends));
  const wanted = `socket:[${row?.trim().split(/\s+/)[9]}]`;
  return readdirSync(`/proc/${pid}/fd`).some((fd) => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${fd}`) === wanted;
    } catch {
      return false; // Closed meanwhile.
    }
  });
}

/** Splits the binary protocol's bytes into whole commands. */
function commandSplitter() {
  let rest = Buffer.alloc(0);
  return (bytes) => {
    const commands = [];
    rest = Buffer.concat([rest, bytes]);
    while (rest.length >= HEADER && rest.length >= HEADER + rest.readUInt32BE(8)) {
      commands.push(rest.subarray(0, HEADER + rest.readUInt32BE(8)));
      rest = rest.subarray(commands.at(-1).length);
    }
    return commands;
  };
}

function relay(proxy, client) {
  const [host, port] = proxy.target.split(':');
  const server = connect(Number(port), host).setNoDelay(true);
  const ports = { remotePort: client.remotePort, localPort: client.localPort };
  const origins = new Map();
  const peer = {
    isFrom: (pid) => origins.get(pid) ?? origins.set(pid, isFrom(pid, ports)).get(pid),
    reset: () => client.destroy(),
  };
  const split = commandSplitter();
  let turn = Promise.resolve();

  server.on('error', () => {}).on('close', peer.reset);
  server.on('data', (bytes) => client.write(bytes));
  // What was held back arrives even after its sender has given up, as on a real network.
  client.on('close', () => turn.then(() => server.end()));
  client.on('data', (bytes) => {
    if (!proxy.opaque) peer.side ??= bytes[0] === BINARY_MAGIC ? 'service' : 'module';
    const pieces = peer.side === 'service' ? split(bytes) : [bytes];
    const held = proxy.meddle?.(peer, pieces);
    if (client.destroyed) return;
    turn = Promise.all([turn, held]).then(() => void server.write(Buffer.concat(pieces)));
  });
}

/**
 * Stands before `target`. Set `meddle(peer, pieces)` to see what a client sends: it may edit the
 * pieces, call `peer.reset()`, or return a promise that holds them back. `peer.side` is 'module'
 * for the text protocol, and 'service' for the binary one, whose pieces are whole commands.
 * An `opaque` proxy is for any other protocol, and has no sides.
 */
export async function startProxy(t, target, { opaque = false } = {}) {
  const proxy = { target, opaque, meddle: undefined };
  const server = createServer((client) => relay(proxy, client));
  return Object.assign(proxy, await listen(t, server));
}
