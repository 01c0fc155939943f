import { startExpressReader } from './express.js';
import { homeKey, scored, startRedis } from './redis.js';

/** Express, asked directly, over a Redis that holds each of the `homes` already merged. */
export async function startExpressHome(session, homes) {
  const redis = await startRedis(session);
  for (const { reader, ids } of homes) await redis.client.zadd(homeKey(reader), scored(ids));
  return startExpressReader(session, 'express-home-app.js', redis);
}
