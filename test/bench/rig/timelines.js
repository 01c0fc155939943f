import { deepEqual, equal } from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { succeeded } from '../../harness/graph.js';
import { readBodies } from './reads.js';

export const HOME_PATH = '/1.1/statuses/home_timeline/ids.json';
export const POST_TEXT =
  'The night train was late again, so we walked along the river and counted the bridges instead.';

const BATCH = 1000;
const DELIVERY_TIMEOUT_MS = 120_000;

/** Skein goes by the token and ignores `reader`, which is how the peers find the page. */
export const homeRequest = (stack, reader, count = 20) => ({
  path: `${HOME_PATH}?count=${count}&reader=${reader}`,
  headers: { authorization: `Bearer ${stack.token(reader)}` },
});

/** Publishes one post for each entry of `authors`. Returns the ids, in the same order. */
export async function publish(stack, authors) {
  const ids = [];
  for (let start = 0; start < authors.length; start += BATCH) {
    const posts = authors
      .slice(start, start + BATCH)
      .map((user_id) => ({ user_id, status: POST_TEXT }));
    const reply = await stack.post('/1.1/statuses/batch.json', { as: 'service', json: { posts } });
    ids.push(...succeeded(reply).json.results.map((post) => post.id_str));
  }
  return ids;
}

/** Each of `audiences` is [author, followers]. */
export async function importFollows(stack, audiences) {
  const lines = audiences.flatMap(([author, users]) => users.map((user) => `${user} ${author}\n`));
  const { code, stderr } = await stack.cli(['import', '-'], { input: lines.join('') });
  equal(code, 0, stderr);
}

export const isDelivered = async (stack, id) =>
  (await stack.sql(`SELECT 1 FROM site_state WHERE watermark >= ${id}`)).length > 0;

/** Asks SQL, because the admin API holds back "nothing pending" until nginx knows it too. */
export async function whenDelivered(stack) {
  const deadline = Date.now() + DELIVERY_TIMEOUT_MS;
  for (;;) {
    const [{ pending }] = await stack.sql(
      'SELECT h.event_total - s.delivered_events AS pending FROM site_state s, log_head h',
    );
    if (Number(pending) === 0) return;
    if (Date.now() > deadline) throw new Error(`fan-out still has ${pending} events pending`);
    await sleep(2);
  }
}

/** Throws unless the server's reply to each request has exactly those ids. */
export async function compareIds(server, requests, expected) {
  for (const [index, body] of (await readBodies(server, requests)).entries()) {
    deepEqual(JSON.parse(body).ids, expected[index], `${server.name}: ${requests[index].path}`);
  }
}
