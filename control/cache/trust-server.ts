import { createServer, type Server, type Socket } from 'node:net';
import type { Trust } from './trust.js';

/** The module adds its counts, and samples of what it was asked for. */
const POLL = /^get (skein:trust((?:\/[\w:]+)*))$/;
const LONGEST_LINE = 256;
const MOST_WAITING = 64;

type OnSample = (part: string) => void;

async function answer(trust: Trust, onSample: OnSample, line: string): Promise<string> {
  const [, key, samples = ''] = POLL.exec(line) ?? [];
  if (key === undefined) return 'ERROR\r\n';
  for (const sample of samples.split('/').slice(1)) onSample(sample);
  try {
    const { state, cluster, queue } = await trust.refresh();
    const text = `skein 1 ${state.leaseMs} ${queue.watermark}\n${cluster}`;
    return `VALUE ${key} 0 ${text.length}\r\n${text}\r\nEND\r\n`;
  } catch {
    return 'SERVER_ERROR the database is unavailable\r\n';
  }
}

function serve(respond: (line: string) => Promise<string>, socket: Socket): void {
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
      written = Promise.all([respond(line), written]).then(([reply]) => {
        waiting--;
        socket.write(reply);
      });
    }
  });
}

/** Serves the trust state as one memcached `get`, so that the module needs no HTTP client. */
export function createTrustServer(
  { trust }: { trust: Trust },
  onSample: OnSample,
): Server & { closeAllConnections(): void } {
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true, keepAlive: true }, (socket) => {
    sockets.add(socket.once('close', () => sockets.delete(socket)));
    serve((line) => answer(trust, onSample, line), socket);
  });
  return Object.assign(server, {
    closeAllConnections() {
      for (const socket of sockets) socket.destroy();
    },
  });
}
