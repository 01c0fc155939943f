import assert from 'node:assert/strict';
import { succeeded } from '../harness/graph.js';
import { GUESTS } from './circle.js';
import { timedRead } from './readers.js';

const PAGE = { count: 20, cursor: -1, stringify_ids: true };

/** Reads what is a host's as each guest, and records it in the history, refusals included. */
export class CircleReader {
  constructor({ site, history, tally }, { host, posts }, random) {
    Object.assign(this, { site, history, tally, host, random });
    const guarded = [
      [`pinned/${host}`, 'statuses/user_timeline/ids', { user_id: host, count: 20 }],
      [`pinned/${host}`, 'statuses/user_timeline', { user_id: host, count: 20 }],
      [`followers/${host}`, 'followers/ids', { user_id: host, ...PAGE }],
      ...posts.flatMap(({ id }) => [
        [`status/${id}`, 'statuses/show', { id }],
        [`status/${id}`, 'statuses/lookup', { id }],
        [`likers/${id}`, 'statuses/favoriters/ids', { id, ...PAGE }],
        [`replies/${id}`, 'statuses/replies/ids', { id, count: 20 }],
      ]),
    ];
    this.requests = [
      ...[...GUESTS, host].flatMap((as) => guarded.map((request) => [as, ...request])),
      ...Array(4).fill([host, `incoming/${host}`, 'friendships/incoming', PAGE]),
      ...Array(3).fill([host, `mentions/${host}`, 'statuses/mentions_timeline', { count: 30 }]),
      ...Array(3).fill([host, `user/${host}`, 'users/show', { user_id: host }]),
      ...Array(3).fill([host, `user/${host}`, 'users/lookup', { user_id: host }]),
      // The notifier may be behind, so this only keeps the count cached for the audit to judge.
      ...Array(3).fill([host, undefined, 'notifications/unread']),
    ];
  }

  step() {
    return this.#read(...this.random.pick(this.requests));
  }

  async readEverything() {
    for (const request of this.requests) {
      assert.ok(await this.#read(...request), `${request[1]} could not be read`);
    }
  }

  async #read(as, subject, route, query) {
    const { reply, ...read } = (await timedRead(this, `/1.1/${route}.json`, { as, query })) ?? {};
    if (!reply) return false;
    const isGuest = as !== this.host;
    // A lookup leaves out what is closed, and so may a page that a lock or a block overtakes.
    const refused = isGuest && (reply.status === 403 || reply.json.length === 0);
    if (refused) this.tally('reads closed');
    else succeeded(reply);
    const access = isGuest && { host: String(this.host), viewer: String(as), refused };
    const whole = !refused && route.endsWith('_timeline');
    const body = route.endsWith('/lookup') && !refused ? reply.json[0] : reply.json;
    assert.ok(body, `${route} is empty for ${as}`);
    if (subject) this.history.noteRead({ subject, query, body, whole, ...read, ...access });
    return true;
  }
}
