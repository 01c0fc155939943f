import { HttpClient } from '../../harness/http.js';
import { startExpress } from './express.js';
import { homeKey, scored, startRedis } from './redis.js';

/** Express, asked directly, over a Redis that holds each of the `homes` already merged. */
export async function startExpressHome(session, homes) {
  const redis = await startRedis(session);
  for (const { reader, ids } of homes) await redis.client.zadd(homeKey(reader), scored(ids));
  const { pid, port } = await startExpress(session, 'express-home-app.js', [`${redis.port}`]);
  const url = `http://127.0.0.1:${port}`;
  const http = new HttpClient(url);
  session.teardown(() => http.close());
  return { name: 'Express and Redis', url, http, pids: [pid, redis.pid] };
}
