import { Agent, get } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { loadFollowerLists, pagePath } from '../bench/rig/lists.js';
import { changeFollows, range, succeeded } from '../harness/graph.js';
import { HOME } from '../harness/posts.js';
import { STREAM } from '../delivery/stream/listener.js';

// None of these accounts is one of the checked users.
const LIST_SIZE = 10_000;
const OWNERS = range(1, 20).map((n) => BigInt(n * 1_000_000));
const MEMBERS = range(1000, 100);
const STARS = MEMBERS.slice(0, 4);
const TAGS = ['load1', 'load2', 'load3'];
const TOKEN_HOLDERS = 50_000;
/** Enough to fill the room that each of two workers has for verified tokens. */
const FILLING_TOKENS = 120_000;
const PAGE_SIZES = [...Array(30).fill(20), ...Array(9).fill(200), 5000];

/** The lists take 4 MB as text, so each worker's cache evicts all the time. */
export const LOAD_SETTINGS = { 'cache.localMb': 1 };
export const LOAD_COUNTS = ['by module', 'by service', 'streams', 'posts', 'likes'];

export async function fillForLoad(stack) {
  await loadFollowerLists(
    stack,
    OWNERS.map((owner) => ({ owner, size: LIST_SIZE })),
  );
  // Each member follows one author who is pulled, and one who is pushed.
  const follows = MEMBERS.slice(STARS.length).flatMap((member) => [
    [member, STARS[member % STARS.length]],
    [member, member + 1],
  ]);
  await changeFollows(stack, follows);
}

/** Traffic through nginx in bulk. Only its statuses are checked. */
export class MemoryLoad {
  counts = Object.fromEntries(LOAD_COUNTS.map((name) => [name, 0]));
  #agent = new Agent({ keepAlive: true, timeout: 3000, scheduling: 'fifo' });

  constructor(trial) {
    this.stack = trial.site.stack;
    this.random = trial.randomFor('memory load');
    for (let n = 0; n < 10; n++) trial.repeat(() => this.#read(), 8);
    for (let n = 0; n < 10; n++) trial.repeat(() => this.#listen(), 10);
    trial.repeat(() => this.#post(), 100);
  }

  /** The load alone would take many minutes to fill them, which would look like a leak. */
  async fillTokenCaches() {
    const path = pagePath(OWNERS[0], 1, 0);
    const agent = new Agent({ keepAlive: true });
    let sent = 0;
    const send = async () => {
      while (sent++ < FILLING_TOKENS) await this.#get(path, TOKEN_HOLDERS + sent, { agent });
    };
    await Promise.all(range(0, 64).map(send));
    agent.destroy();
  }

  async #read() {
    const { random } = this;
    const count = random.pick(PAGE_SIZES);
    const page = pagePath(random.pick(OWNERS), count, random.between(0, LIST_SIZE - count));
    const [path, user] = random.pick([
      [page],
      [page, random.between(1, TOKEN_HOLDERS)],
      [`${HOME}?count=${random.pick([5, 5, 5, 20])}`, random.pick(MEMBERS)],
      [`/1.1/${random.pick(this.#screens())}`, random.pick(MEMBERS)],
    ]);
    // New connections keep both workers busy, and would show a leak per connection.
    const reply = await this.#get(path, user, { agent: random.chance(0.98) && this.#agent });
    if (!reply) return;
    const byModule = ['hit', 'local'].includes(reply.headers['x-skein-cache']);
    this.counts[byModule ? 'by module' : 'by service']++;
  }

  /** What the module splices from cards. */
  #screens() {
    const { random } = this;
    return [
      'statuses/home_timeline.json?count=5',
      'statuses/home_timeline.json?collapse=true&replies=followed',
      `statuses/user_timeline.json?user_id=${random.pick(MEMBERS)}`,
      `channels/timeline.json?channel=tag:${random.pick(TAGS)}`,
      `friends/list.json?user_id=${random.pick(MEMBERS)}`,
      'notifications/unread.json',
    ];
  }

  async #listen() {
    const signal = AbortSignal.timeout(this.random.between(50, 1000));
    const reply = await this.#get(STREAM, this.random.pick(MEMBERS), { agent: false, signal });
    if (reply) this.counts.streams++;
    else await sleep(200);
  }

  async #post() {
    const status = `hello #${this.random.pick(TAGS)}`;
    const posted = await this.#write('statuses/update', { status });
    if (!posted) return;
    this.counts.posts++;
    if (await this.#write('favorites/create', { id: posted.json.id_str })) this.counts.likes++;
  }

  async #write(route, form) {
    const options = { as: this.random.pick(MEMBERS), form };
    const reply = await this.stack.post(`/1.1/${route}.json`, options).catch(() => {});
    return reply && reply.status !== 503 ? succeeded(reply) : undefined;
  }

  /** Discards the body. Undefined for a 503 or a lost connection, which a fault may cause. */
  async #get(path, user, options) {
    const headers = user ? { authorization: `Bearer ${this.stack.token(user)}` } : {};
    const reply = await new Promise((resolve) => {
      let response;
      get(this.stack.url + path, { ...options, headers })
        .on('response', (begun) => (response = begun.on('error', () => {}).resume()))
        .on('error', () => {})
        .on('close', () => resolve(response));
    });
    if (!reply || reply.statusCode === 503) return undefined;
    if (reply.statusCode !== 200) throw new Error(`${path} answered ${reply.statusCode}`);
    return reply;
  }
}
