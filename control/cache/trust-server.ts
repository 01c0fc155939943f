import { createServer, type Server, type Socket } from 'node:net';
import type { Trust } from './trust.js';

const KEY = 'skein:trust';
const LONGEST_LINE = 256;
const MOST_WAITING = 64;

async function answer(trust: Trust, line: string): Promise<string> {
  if (line !== `get ${KEY}`) return 'ERROR\r\n';
  try {
    const { state, cluster, queue } = await trust.refresh();
    const text = `skein 1 ${state.leaseMs} ${queue.watermark}\n${cluster}`;
    return `VALUE ${KEY} 0 ${text.length}\r\n${text}\r\nEND\r\n`;
  } catch {
    return 'SERVER_ERROR the database is unavailable\r\n';
  }
}

function serve(trust: Trust, socket: Socket): void {
  let unread = '';
  let waiting = 0;
  let written: Promise<unknown> = Promise.resolve();
  socket.setEncoding('latin1').on('error', () => socket.destroy());
  socket.on('data', (chunk: string) => {
    const lines = (unread + chunk).split('\r\n');
    unread = lines.pop() ?? '';
    waiting += lines.length;
    if (unread.length > LONGEST_LINE || waiting > MOST_WAITING || socket.writableNeedDrain) {
      socket.destroy();
      return;
    }
    for (const line of lines) {
      written = Promise.all([answer(trust, line), written]).then(([reply]) => {
        waiting--;
        socket.write(reply);
      });
    }
  });
}

/** Serves the trust state as one memcached `get`, so that the module needs no HTTP client. */
export function createTrustServer(trust: Trust): Server & { closeAllConnections(): void } {
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true, keepAlive: true }, (socket) => {
    sockets.add(socket.once('close', () => sockets.delete(socket)));
    serve(trust, socket);
  });
  return Object.assign(server, {
    closeAllConnections() {
      for (const socket of sockets) socket.destroy();
    },
  });
}
