import { join } from 'node:path';
import { exchange, freePort } from '../../../dist/stack/ports.js';
import { packageFile } from '../../../dist/stack/programs.js';
import { scratchDirectory } from '../../harness/scratch.js';

const SCHEMA = [
  'CREATE DATABASE peer',
  `CREATE TABLE peer.follows (
    follower BIGINT NOT NULL,
    followed BIGINT NOT NULL,
    created_ms BIGINT NOT NULL,
    PRIMARY KEY (follower, followed),
    KEY newest_followers (followed, created_ms),
    KEY newest_friends (follower, created_ms)
  ) ENGINE = InnoDB`,
  `CREATE TABLE peer.counts (
    id BIGINT NOT NULL PRIMARY KEY,
    followers BIGINT NOT NULL,
    friends BIGINT NOT NULL
  ) ENGINE = InnoDB`,
];

/** Starts the Express app on the stack's MariaDB. `directives` put it behind Skein's nginx. */
export async function startExpressFollows({ stack, startChild }) {
  for (const statement of SCHEMA) await stack.sql(statement);
  const port = await freePort();
  const app = packageFile('test/bench/peers/express-follows-app.js');
  const pid = await startChild({
    name: 'the Express app',
    command: process.execPath,
    args: [app, `${port}`, stack.mysqlSocket, 'peer'],
    env: { ...process.env, NODE_ENV: 'production' },
    log: join(scratchDirectory(), 'express.log'),
    probe: () => exchange({ host: '127.0.0.1', port }, 'HEAD / HTTP/1.0\r\n\r\n'),
  });
  return {
    pid,
    route: '/peer/friendships/create.json',
    countQuery: 'SELECT COUNT(*) AS count FROM peer.follows',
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
