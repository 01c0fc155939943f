import { join } from 'node:path';
import { exchange, freePort } from '../../../dist/cli/stack/ports.js';
import { packageFile } from '../../../dist/cli/stack/programs.js';
import { HttpClient } from '../../harness/http.js';
import { scratchDirectory } from '../../harness/scratch.js';

/** Runs an app of this folder, which takes its port and then `args`. */
export async function startExpress({ startChild }, file, args) {
  const port = await freePort();
  const pid = await startChild({
    name: 'the Express app',
    command: process.execPath,
    args: [packageFile(`test/bench/peers/${file}`), `${port}`, ...args],
    env: { ...process.env, NODE_ENV: 'production' },
    log: join(scratchDirectory(), 'express.log'),
    probe: () => exchange({ host: '127.0.0.1', port }, 'HEAD / HTTP/1.0\r\n\r\n'),
  });
  return { pid, port };
}

/** An app over a Redis, as a server of pages that is asked directly. */
export async function startExpressReader(session, file, redis) {
  const { pid, port } = await startExpress(session, file, [`${redis.port}`]);
  const url = `http://127.0.0.1:${port}`;
  const http = new HttpClient(url);
  session.teardown(() => http.close());
  return { name: 'Express and Redis', url, http, pids: [pid, redis.pid] };
}

/** Starts an app on the stack's MariaDB. `directives` put it behind Skein's nginx. */
export async function startExpressWriter(session, file, schema) {
  const { stack } = session;
  for (const statement of schema) await stack.sql(statement);
  const { pid, port } = await startExpress(session, file, [stack.mysqlSocket, 'peer']);
  return {
    pid,
    directives: {
      http: `upstream peer {
        server 127.0.0.1:${port} max_fails=0;
        keepalive 128;
        keepalive_requests 1000000;
        keepalive_timeout 4s;
      }`,
      server: 'location /peer/ { proxy_pass http://peer; }',
    },
  };
}
