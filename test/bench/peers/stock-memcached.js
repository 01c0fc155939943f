import { equal } from 'node:assert/strict';
import { chunk } from 'es-toolkit/array';
import { freePort } from '../../../dist/cli/stack/ports.js';
import { prepareMemcached } from '../../../dist/cli/stack/servers.js';
import { memcachedCommand } from '../../harness/memcached.js';
import { scratchDirectory } from '../../harness/scratch.js';
import { startPeerNginx } from '../rig/nginx.js';
import { CONNECTIONS } from '../rig/wrk.js';
import { pageHeaders } from './page-headers.js';

const MEMORY_MB = 1024;
const PAGE_BYTES = 4096;
const SETS_AT_ONCE = 500;

/** nginx's own memcached module, over a memcached that holds each request's body ready-made. */
export async function startStockMemcached(session, { requests, bodies, sample }) {
  const port = await freePort();
  const pid = await session.startChild(prepareMemcached(scratchDirectory(), port, MEMORY_MB));
  const sets = requests.map(
    ({ path }, index) =>
      `set ${path} 0 0 ${Buffer.byteLength(bodies[index])} noreply\r\n${bodies[index]}\r\n`,
  );
  for (const some of chunk(sets, SETS_AT_ONCE)) {
    equal(await memcachedCommand(`127.0.0.1:${port}`, Buffer.from(some.join(''))), '');
  }

  // A whole reply fits in one read, and a small page pays for no large allocation.
  const longest = Math.max(...bodies.map((body) => Buffer.byteLength(body)));
  const bufferBytes = Math.ceil((longest + 512) / PAGE_BYTES) * PAGE_BYTES;
  const nginx = await startPeerNginx(session, {
    http: `upstream pages {
      server 127.0.0.1:${port};
      keepalive ${CONNECTIONS * 2};
      keepalive_requests 1000000;
    }`,
    server: `location / {
      ${pageHeaders(sample)}
      set $memcached_key $request_uri;
      memcached_buffer_size ${bufferBytes};
      memcached_pass pages;
    }`,
  });
  return { ...nginx, name: 'stock `memcached_pass`', pids: [...nginx.pids, pid] };
}
