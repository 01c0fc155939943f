import { succeeded } from './graph.js';
import { until } from './until.js';

export const HOME = '/1.1/statuses/home_timeline/ids.json';
export const USER_TIMELINE = '/1.1/statuses/user_timeline/ids.json';

/** Posts to `/1.1/ROUTE.json`, and gives the JSON of a successful reply. */
export const act = async (client, as, route, form) =>
  succeeded(await client.post(`/1.1/${route}.json`, { as, form })).json;

/** Gives the new post's id. */
export const post = async (client, as, form = {}) =>
  (await act(client, as, 'statuses/update', { status: 'hello', ...form })).id_str;

/** One post by each author, in order. Gives their ids. */
export async function postMany(client, authors) {
  const ids = [];
  for (let start = 0; start < authors.length; start += 1000) {
    const posts = authors.slice(start, start + 1000).map((user_id) => ({ user_id, status: 'hi' }));
    const reply = await client.post('/1.1/statuses/batch.json', { as: 'service', json: { posts } });
    ids.push(...succeeded(reply).json.results.map(({ id_str }) => id_str));
  }
  return ids;
}

export const queueOf = async (stack) => succeeded(await stack.admin.get('/admin/queue')).json;

export const drained = (stack) =>
  until(async () => (await queueOf(stack)).pending === 0, 'the queue to drain');

export const pauseQueue = async (stack) => succeeded(await stack.admin.post('/admin/queue/pause'));

export const resumeQueue = async (stack) =>
  succeeded(await stack.admin.post('/admin/queue/resume'));

/** Every page of a timeline's ids. */
export async function timelinePages(client, path, as, query = {}) {
  const pages = [];
  for (let max_id; max_id !== null; max_id = pages.at(-1).next_max_id) {
    pages.push(succeeded(await client.get(path, { as, query: { ...query, max_id } })).json);
  }
  return pages;
}

export const homeOf = async (client, as, query) =>
  (await timelinePages(client, HOME, as, query)).flatMap(({ ids }) => ids);
