import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { hostOf, type Listener } from '../../base/settings/address.js';
import { claim } from './claim.js';

// Below the kernel's ephemeral range, so that no outgoing connection can take a child's port
// while that child restarts.
const LOWEST = 12_000;
const HIGHEST = 32_000;

/** Why the listener cannot be opened, or undefined if it can. */
export async function listenError({ host, port }: Listener) {
  const server = createServer();
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    return error as NodeJS.ErrnoException;
  }
  await once(server.close(), 'close');
  return undefined;
}

/**
 * Whether the port is free. If so, no other stack picks it while this process lives, not even
 * before its server has started or while that restarts.
 */
export async function reservePort(port: number): Promise<boolean> {
  const held = await claim(`port-${port}`);
  held?.unref();
  return held !== undefined && !(await listenError({ host: '127.0.0.1', port }));
}

export async function freePort(): Promise<number> {
  for (let attempt = 0; attempt < 1000; attempt++) {
    const port = randomInt(LOWEST, HIGHEST);
    if (await reservePort(port)) return port;
  }
  throw new Error(`found no free loopback port from ${LOWEST} to ${HIGHEST}`);
}

/** Sends `request` and resolves with the first bytes of the reply. */
export function exchange(listener: Listener, request: string): Promise<string> {
  return new Promise((resolve, reject) => {
    const socket = connect(listener.port, hostOf(listener));
    socket.setTimeout(2000, () => socket.destroy(new Error('no reply')));
    socket.on('error', reject);
    socket.on('close', () => reject(new Error('closed without a reply')));
    socket.once('data', (bytes) => {
      resolve(bytes.toString());
      socket.destroy();
    });
    socket.write(request);
  });
}
