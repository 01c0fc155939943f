import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Kind } from '../../../dist/store/lists/list.js';
import { packageFile } from '../../../dist/cli/stack/programs.js';
import { startPeerNginx } from '../rig/nginx.js';
import { CONNECTIONS } from '../rig/wrk.js';
import { pageHeaders } from './page-headers.js';
import { startRedis } from './redis.js';

const PEERS = packageFile('test/bench/peers');
const ROOT = packageFile('build/nginx-lua');
const PAGE_BYTES = 4096;

export const needLuaNginx = () => execFileSync(join(PEERS, 'unpack-lua.sh'), { stdio: 'inherit' });

function libraryPath() {
  const libraries = readdirSync(ROOT, { recursive: true }).filter((file) => /\.so\.\d/.test(file));
  return [...new Set(libraries.map((file) => join(ROOT, dirname(file))))].join(':');
}

/** A Redis with a copy of each of the stack's follower lists, scored by position. */
export async function startRedisLists(session, lists) {
  const redis = await startRedis(session);
  for (const { owner } of lists) {
    const rows = await session.stack.sql(
      `SELECT pos, id FROM entries WHERE owner = ${owner} AND kind = '${Kind.followers}'`,
    );
    await redis.client.zadd(
      `followers:${owner}`,
      rows.flatMap(({ pos, id }) => [pos, id]),
    );
  }
  return redis;
}

/** Debian's nginx, building each page with a Lua `script`: by default from `startRedisLists`. */
export async function startLuaRedis(session, { redis, sample, script = 'redis_page' }) {
  // A whole reply fits in one read: Redis spends 26 bytes on an id that takes 20 in the body.
  const bufferBytes = Math.ceil((sample.text.length * 1.3 + 512) / PAGE_BYTES) * PAGE_BYTES;
  const nginx = await startPeerNginx(session, {
    program: ['env', `LD_LIBRARY_PATH=${libraryPath()}`, join(ROOT, 'usr/sbin/nginx')],
    main: `
      load_module ${ROOT}/usr/lib/nginx/modules/ndk_http_module.so;
      load_module ${ROOT}/usr/lib/nginx/modules/ngx_http_lua_module.so;`,
    http: `
      fastcgi_temp_path temp;
      uwsgi_temp_path temp;
      scgi_temp_path temp;
      lua_package_path '${PEERS}/?.lua;${ROOT}/usr/share/lua/5.1/?.lua';
      lua_code_cache on;
      lua_socket_buffer_size ${bufferBytes};
      init_by_lua_block {
        page = require "${script}"
        pool = { pool_size = ${CONNECTIONS * 2} }
      }`,
    server: `location / {
      ${pageHeaders(sample)}
      content_by_lua_block { page(${redis.port}, pool) }
    }`,
  });
  return { ...nginx, name: 'nginx Lua and Redis', pids: [...nginx.pids, redis.pid] };
}
