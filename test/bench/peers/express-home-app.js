// The usual way to serve a home: one sorted set per reader, with everything pushed into it.
import express from 'express';
import { Redis } from 'ioredis';

const [port, redisPort] = process.argv.slice(2).map(Number);
const redis = new Redis({ host: '127.0.0.1', port: redisPort, enableAutoPipelining: true });

express()
  .disable('x-powered-by')
  .disable('etag')
  .get('/1.1/statuses/home_timeline/ids.json', async (request, response) => {
    const { reader, count } = request.query;
    const ids = await redis.zrevrange(`home:${reader}`, 0, count - 1);
    response.json({ ids, next_max_id: String(BigInt(ids.at(-1)) - 1n), poll_since_id: ids[0] });
  })
  .listen(port, '127.0.0.1');
