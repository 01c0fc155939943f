// Home pages taken apart into what an application keeps in Redis:
//
//   home:USER                         a sorted set of post ids
//   post:ID                           "AUTHOR ORIGINAL SOURCE JSON". The two are empty unless it is a
//                                     repost, and the JSON lacks its closing brace
//   user:ID                           JSON
//   replies:ID, likes:ID, reposts:ID  counters, absent at 0
//   liked:USER, reposted:USER         sets of post ids
import { chunk } from 'es-toolkit/array';
import { homeKey, scored, startRedis } from './redis.js';

const COMMANDS_AT_ONCE = 5000;

// JSON.parse would round the ids.
const parse = (json) => JSON.parse(json.replace(/":(\d{16,})/g, '":"=$1"'));
const print = (value) => JSON.stringify(value).replace(/":"=(\d+)"/g, '":$1');

function addStatus(strings, status) {
  const { user, reply_count, favorite_count, retweet_count, retweeted_status, ...rest } = status;
  const { favorited: _liked, retweeted: _reposted, ...post } = rest;
  const id = post.id_str;
  if (strings.has(`post:${id}`)) return;
  const links = [user.id_str, retweeted_status?.id_str, retweeted_status?.user.id_str];
  strings.set(`post:${id}`, `${links.join(' ')} ${print(post).slice(0, -1)}`);
  strings.set(`user:${user.id_str}`, print(user));
  if (reply_count > 0) strings.set(`replies:${id}`, reply_count);
  if (retweeted_status) return addStatus(strings, retweeted_status);
  if (favorite_count > 0) strings.set(`likes:${id}`, favorite_count);
  if (retweet_count > 0) strings.set(`reposts:${id}`, retweet_count);
}

/** `bodies` are the readers' pages, as Skein sends them. */
export async function startRedisScreens(session, readers, bodies) {
  const [strings, commands] = [new Map(), []];
  for (const [at, { id: reader }] of readers.entries()) {
    const page = parse(bodies[at]);
    commands.push(['zadd', homeKey(reader), ...scored(page.map(({ id_str }) => id_str))]);
    for (const status of page) {
      addStatus(strings, status);
      const { id_str, favorited, retweeted } = status.retweeted_status ?? status;
      if (favorited) commands.push(['sadd', `liked:${reader}`, id_str]);
      if (retweeted) commands.push(['sadd', `reposted:${reader}`, id_str]);
    }
  }
  for (const entry of strings) commands.push(['set', ...entry]);
  const redis = await startRedis(session);
  for (const some of chunk(commands, COMMANDS_AT_ONCE)) await redis.client.pipeline(some).exec();
  return redis;
}
