import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { Kind } from '../../../dist/store/lists/list.js';
import { USER_TIMELINE } from '../../harness/posts.js';
import { until } from '../../harness/until.js';

const RETRY_PAUSE_MS = 50;

/** Users who follow and post without rest, repeat what gets 503, and read each write back. */
export class Load {
  /** Acknowledged, as `user:target` and `user:text:id`. */
  follows = [];
  posts = [];
  /** Reads that lacked the reader's write. */
  unseen = [];
  refusals = 0;
  longestPauseMs = 0;
  #lastAck = performance.now();
  #stopping = false;
  #finished;

  /** Each user writes at one of the clients, and reads at the next. */
  constructor(clients, users) {
    this.users = users;
    const at = (index) => clients[index % clients.length];
    this.#finished = Promise.all(users.map((user, i) => this.#run(user, at(i), at(i + 1))));
    this.#finished.catch(() => (this.#stopping = true));
  }

  /** Resolves after that many more posts are acknowledged. A standstill fails it, and no rate does. */
  async progress(posts) {
    const goal = this.posts.length + posts;
    while (!this.#stopping && this.posts.length < goal) {
      const { length } = this.posts;
      const hasMoved = () => this.#stopping || this.posts.length > length;
      await until(hasMoved, `a post after ${length} of ${goal}`, { timeoutMs: 90_000 });
    }
    if (this.#stopping) await this.#finished;
  }

  stop() {
    this.#stopping = true;
    return this.#finished;
  }

  async #run(as, writer, reader) {
    const read = (path) =>
      this.#insist(() => reader.get(path, { query: { user_id: as, count: 1 } }));
    for (let round = 1; !this.#stopping; round++) {
      const target = 1_000_000 + round;
      await this.#write(writer, 'friendships/create', { as, form: { user_id: target } });
      this.follows.push(`${as}:${target}`);
      const friends = await read('/1.1/friends/ids.json');
      if (friends.ids[0] !== target) this.unseen.push(`${as}:${target}`);

      const status = `post ${round}`;
      const headers = { 'idempotency-key': `key-${round}` };
      const post = await this.#write(writer, 'statuses/update', { as, form: { status }, headers });
      this.posts.push(`${as}:${status}:${post.id_str}`);
      const timeline = await read(USER_TIMELINE);
      if (timeline.ids[0] !== post.id_str) this.unseen.push(`${as}:${status}`);
    }
  }

  async #write(client, route, options) {
    const json = await this.#insist(() => client.post(`/1.1/${route}.json`, options));
    const now = performance.now();
    this.longestPauseMs = Math.max(this.longestPauseMs, Math.round(now - this.#lastAck));
    this.#lastAck = now;
    return json;
  }

  async #insist(request) {
    for (;;) {
      const reply = await request();
      if (reply.status === 200) return reply.json;
      assert.equal(reply.status, 503, reply.text);
      assert.ok(reply.headers['retry-after']);
      this.refusals++;
      await sleep(RETRY_PAUSE_MS);
    }
  }
}

/** Stops the load, and holds each node to what was acknowledged. */
export async function checkLoad(t, load, nodes) {
  await load.stop();
  t.comment(
    `${load.follows.length + load.posts.length} writes, ${load.refusals} answers of 503, ` +
      `longest pause ${load.longestPauseMs} ms`,
  );
  t.strictSame(load.unseen, [], 'every writer read its write');
  const users = load.users.join();
  for (const node of nodes) {
    const stored = async (query) => (await node.read(query)).map((row) => row.join(':')).sort();
    t.strictSame(
      await stored(
        `SELECT owner, id FROM entries WHERE kind = '${Kind.friends}' AND owner IN (${users})`,
      ),
      load.follows.toSorted(),
      'every follow is stored',
    );
    t.strictSame(
      await stored(`SELECT author, text, id FROM posts WHERE author IN (${users})`),
      load.posts.toSorted(),
      'every post is stored once',
    );
    const [[entries, newest]] = await node.read('SELECT COUNT(*), MAX(seq) FROM change_log');
    t.equal(entries, newest, 'log numbers are dense');
  }
}
