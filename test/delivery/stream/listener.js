import { get } from 'node:http';
import { mintToken } from '../../harness/http.js';
import { until } from '../../harness/until.js';

export const STREAM = '/1.1/statuses/home_timeline/stream';

/** Calls `onBlock` with the fields of each whole block of a stream. A comment's name is ''. */
export function parseBlocks(response, onBlock) {
  let rest = '';
  response.setEncoding('utf8').on('data', (text) => {
    const blocks = (rest + text).split('\n\n');
    rest = blocks.pop();
    for (const block of blocks) {
      const lines = block.split('\n').map((line) => /^([^:]*): (.*)$/s.exec(line).slice(1));
      onBlock(Object.fromEntries(lines));
    }
  });
}

/** A client that keeps what it got over all its connections, and resumes only when told to. */
export class Listener {
  /** Ids, in order of arrival. */
  posts = [];
  deletes = [];
  statuses = [];
  updates = [];
  notifications = [];
  heartbeats = 0;

  constructor(client, as, { since, claims } = {}) {
    Object.assign(this, { client, lastId: since, token: mintToken(client.secret, as, claims) });
  }

  /** Resolves once the stream has given its first id. */
  async connect({ stalled = false } = {}) {
    const headers = { authorization: `Bearer ${this.token}` };
    if (this.lastId !== undefined) headers['last-event-id'] = this.lastId;
    const response = await new Promise((resolve, reject) => {
      get(this.client.url + STREAM, { headers, agent: false }, resolve).on('error', reject);
    });
    if (response.statusCode !== 200) throw new Error(`the stream gave ${response.statusCode}`);
    this.response = response.on('error', () => {});
    await new Promise((resolve) => {
      response.on('close', resolve);
      parseBlocks(response, (block) => {
        if (response.destroyed && !response.complete) return;
        this.#take(block);
        if (block.event !== 'ready') return;
        if (stalled) response.pause();
        resolve();
      });
    });
    return this;
  }

  get closed() {
    return this.response.closed;
  }

  drop() {
    this.response.destroy();
  }

  receives = (id) => until(() => this.posts.includes(id), `post ${id} to be streamed`);

  #take({ id, event, data, '': comment }) {
    this.lastId = id ?? this.lastId;
    if (comment) this.heartbeats++;
    if (event === 'delete') this.deletes.push(JSON.parse(data).id_str);
    if (event === 'update') this.updates.push(JSON.parse(data));
    if (event === 'notification') this.notifications.push(JSON.parse(data));
    if (event || !data) return;
    this.posts.push(id);
    this.statuses.push(JSON.parse(data));
  }
}

export async function listen(t, client, as, options) {
  const listener = await new Listener(client, as, options).connect(options);
  t.teardown(() => listener.drop());
  return listener;
}
