import { join } from 'node:path';
import { Redis } from 'ioredis';
import { exchange, freePort } from '../../../dist/cli/stack/ports.js';
import { scratchDirectory } from '../../harness/scratch.js';

/** A Redis used as a cache, so with no persistence, and a client of it. */
export async function startRedis(session) {
  const [dir, host, port] = [scratchDirectory(), '127.0.0.1', await freePort()];
  const pid = await session.startChild({
    name: 'Redis',
    command: 'redis-server',
    args: ['--bind', host, '--port', `${port}`, '--dir', dir, '--save', '', '--appendonly', 'no'],
    log: join(dir, 'redis.log'),
    probe: () => exchange({ host, port }, 'PING\r\n'),
  });
  const client = new Redis({ host, port });
  session.teardown(() => client.disconnect());
  return { pid, port, client };
}

export const homeKey = (reader) => `home:${reader}`;

/** ZADD's arguments for posts. A score rounds its id, and ties then sort by the exact member. */
export const scored = (ids) => ids.flatMap((id) => [id, id]);
