// A model proves nothing about the module while the module hands its reads over.
import { fromModule } from '../graph.js';

/** Counts, by route, the reads that the module answers once they are warm. */
export class ModuleShare {
  #routes = new Map();

  /**
   * Gets `/1.1/ROUTE.json`, and again after a miss. `check` is given each reply.
   * A read that is not `due` may be beyond the cache, and is not counted.
   */
  async read(client, route, options, check, due = true) {
    let reply;
    for (let left = 2; left > 0; left--) {
      reply = await client.get(`/1.1/${route}.json`, options);
      check(reply);
      if (reply.status !== 200) return reply;
      if (reply.headers['x-skein-cache'] !== 'miss') break;
    }
    if (!due) return reply;
    const { all = 0, hits = 0 } = this.#routes.get(route) ?? {};
    this.#routes.set(route, { all: all + 1, hits: hits + Number(fromModule(reply)) });
    return reply;
  }

  assertAnswered(t, routes, share = 0.9) {
    for (const route of routes) {
      const { all = 0, hits = 0 } = this.#routes.get(route) ?? {};
      t.ok(all > 0 && hits >= share * all, `the module answered ${hits} of ${all} of ${route}`);
    }
  }
}

/** The routes of a reader's screen. */
export const WHOLE_ROUTES = [
  ...['home_timeline', 'user_timeline', 'mentions_timeline', 'show', 'lookup'].map(
    (name) => `statuses/${name}`,
  ),
  'users/show',
  'users/lookup',
  'notifications/unread',
];
