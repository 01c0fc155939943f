import { once } from 'node:events';
import { createServer, type Server } from 'node:net';

/**
 * Claims a name among all processes until the result is closed; undefined if another claim holds it.
 * It is an abstract socket, which the kernel frees however this process ends, so it is never stale.
 */
export async function claim(name: string): Promise<Server | undefined> {
  const server = createServer((socket) => socket.destroy());
  try {
    await once(server.listen(`\0skein-${name}`), 'listening');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EADDRINUSE') return undefined;
    throw error;
  }
  return server;
}
