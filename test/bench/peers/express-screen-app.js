// A home page of whole posts in three round trips. redis-screens.js has the keys.
// Stored JSON is joined as text, which is quicker than parsing it, and keeps the ids exact.
import express from 'express';
import { Redis } from 'ioredis';

const [port, redisPort] = process.argv.slice(2).map(Number);
const redis = new Redis({ host: '127.0.0.1', port: redisPort, enableAutoPipelining: true });

function readPost(id, stored) {
  const [links, author, original, source] = /^(\d+) (\d*) (\d*) /.exec(stored);
  return { id, author, original, source, json: stored.slice(links.length) };
}

async function home(reader) {
  const ids = await redis.zrevrange(`home:${reader}`, 0, 19);
  if (ids.length === 0) return '[]';
  const stored = await redis.mget(ids.map((id) => `post:${id}`));
  const posts = ids.map((id, at) => readPost(id, stored[at]));

  const subjects = posts.map(({ id, original }) => original || id);
  const wanted = new Set();
  for (const [at, { id, author, original, source }] of posts.entries()) {
    wanted.add(`user:${author}`).add(`replies:${id}`);
    wanted.add(`likes:${subjects[at]}`).add(`reposts:${subjects[at]}`);
    if (original) wanted.add(`post:${original}`).add(`user:${source}`).add(`replies:${original}`);
  }
  const keys = [...wanted];
  const [values, liked, reposted] = await Promise.all([
    redis.mget(keys),
    redis.smismember(`liked:${reader}`, subjects),
    redis.smismember(`reposted:${reader}`, subjects),
  ]);
  const found = new Map(keys.map((key, at) => [key, values[at] ?? 0]));

  function render({ id, author, original, json }, at) {
    const inner = original && render(readPost(original, found.get(`post:${original}`)), at);
    return (
      `${json},"user":${found.get(`user:${author}`)},"reply_count":${found.get(`replies:${id}`)}` +
      `,"favorite_count":${found.get(`likes:${subjects[at]}`)}` +
      `,"retweet_count":${found.get(`reposts:${subjects[at]}`)}` +
      `,"favorited":${liked[at] === 1},"retweeted":${reposted[at] === 1}` +
      `${inner && `,"retweeted_status":${inner}`}}`
    );
  }
  return `[${posts.map(render).join()}]`;
}

express()
  .disable('x-powered-by')
  .disable('etag')
  .get('/1.1/statuses/home_timeline.json', async (request, response) => {
    response.type('json').send(await home(request.query.reader));
  })
  .listen(port, '127.0.0.1');
