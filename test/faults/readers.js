import assert from 'node:assert/strict';
import { fromModule, succeeded } from '../harness/graph.js';
import { WHOLE_ROUTES } from '../harness/model/module-share.js';
import { HOME, USER_TIMELINE } from '../harness/posts.js';
import { ID_LISTS, USERS } from './writers.js';

const REQUESTS = {
  followers: (user_id) => ['/1.1/followers/ids.json', { query: { user_id } }],
  friends: (user_id) => ['/1.1/friends/ids.json', { query: { user_id } }],
  mutes: (as) => ['/1.1/mutes/users/ids.json', { as }],
  blocks: (as) => ['/1.1/blocks/ids.json', { as }],
  idlist: (owner_id) => ['/1.1/idlists/things/ids.json', { as: 'service', query: { owner_id } }],
  posts: (user_id) => [USER_TIMELINE, { query: { user_id } }],
  home: (as) => [HOME, { as }],
};

const wholePath = (path) => path.replace('/ids.json', '.json');

const subjectsOf = (kind) => (kind === 'idlist' ? ID_LISTS : USERS).map((id) => `${kind}/${id}`);
const SUBJECTS = Object.keys(REQUESTS).flatMap(subjectsOf);
const isTimeline = (subject) => /^(home|posts)\//.test(subject);
/** As [subject, whole]. */
const FIRST_PAGES = [
  ...SUBJECTS.map((subject) => [subject, false]),
  ...SUBJECTS.filter(isTimeline).map((subject) => [subject, true]),
];

/** Undefined for a 503 or a lost connection, which a fault may cause. */
export async function timedRead({ site, history, tally, random }, path, options, client) {
  client ??= random.chance(0.85) ? site.stack.http : site.second.http;
  const start = history.now();
  const reply = await client.get(path, options).catch(() => undefined);
  const end = history.now();
  if (!reply || reply.status === 503) return void tally('reads refused');
  const source = reply.headers['x-skein-cache'];
  tally(`reads ${source ?? 'of the service'}`);
  if (reply.status === 200) {
    const route = path.replace(/^\/1\.1\/|\.json$/g, '');
    if (WHOLE_ROUTES.includes(route)) tally(`${route} ${fromModule(reply) ? 'hit' : 'missed'}`);
  }
  assert.notEqual(source, 'stale', 'default settings allow no stale page');
  return { reply, start, end, source };
}

/** Reads pages and records each in the history. It judges none of them. */
export class Reader {
  #pollFrom = new Map();

  constructor({ site, history, tally }, random) {
    Object.assign(this, { site, history, tally, random });
  }

  async step() {
    const { random } = this;
    const kind = random.pick([...Object.keys(REQUESTS), 'idlist', 'home']);
    const subject = random.pick(subjectsOf(kind));
    const pages = random.pick([1, 1, 4]);
    if (isTimeline(subject)) {
      const query = { count: random.pick([3, 5, 8, 30]) };
      const vouched = await this.#walkTimeline(subject, query, { pages });
      return this.#page(subject, { count: random.pick([3, 5, 12]) }, { vouched, whole: true });
    }
    if (kind !== 'idlist') return this.#walkList(subject, { count: random.pick([2, 20]) }, pages);
    const query = { count: random.pick([20, 400, 5000]), order: random.pick(['asc', 'desc']) };
    return this.#walkList(subject, query, pages, 0.25);
  }

  /** Polls as the API prescribes. If every such page is right, no post is missed. */
  async poll() {
    const subject = this.random.pick(subjectsOf('home').slice(0, 2));
    const since_id = this.#pollFrom.get(subject);
    const next = await this.#walkTimeline(subject, { count: 6, since_id });
    if (next) this.#pollFrom.set(subject, next);
  }

  /** The share of repeated first pages that the module answers. */
  async moduleShare() {
    const answered = await Promise.all(
      FIRST_PAGES.map(async ([subject, whole]) => {
        const query = { count: 3, cursor: isTimeline(subject) ? undefined : -1 };
        const how = { client: this.site.stack.http, whole };
        await this.#page(subject, query, how);
        const reply = await this.#page(subject, query, how);
        return reply !== undefined && fromModule(reply);
      }),
    );
    return answered.filter(Boolean).length / answered.length;
  }

  /** For when writes have stopped and the queue has drained. */
  async readEverything() {
    for (const subject of SUBJECTS) {
      const finished = isTimeline(subject)
        ? await this.#walkTimeline(subject, { count: 50 }, { drained: true })
        : await this.#walkList(subject, { count: 500 });
      assert.ok(finished, `${subject} could not be read to its end`);
      if (!isTimeline(subject)) continue;
      for (const count of [200, 3])
        assert.ok(await this.#page(subject, { count }, { drained: true, whole: true }), subject);
    }
  }

  async #walkList(subject, query, pages = Infinity, chanceOfTurning = 0) {
    for (let cursor = -1; cursor !== 0 && pages-- > 0;) {
      const reply = await this.#page(subject, { ...query, cursor });
      if (!reply) return false;
      const { next_cursor, previous_cursor } = reply.json;
      cursor = (this.random.chance(chanceOfTurning) && previous_cursor) || next_cursor;
    }
    return true;
  }

  /** Gives the first page's `poll_since_id`, unless a page was refused. */
  async #walkTimeline(subject, query, { pages = Infinity, drained } = {}) {
    let vouched;
    for (let max_id; max_id !== null && pages-- > 0;) {
      const reply = await this.#page(subject, { ...query, max_id }, { vouched, drained });
      if (!reply) return undefined;
      vouched ??= reply.json.poll_since_id;
      max_id = reply.json.next_max_id;
    }
    return vouched;
  }

  async #page(subject, query, { client, ...facts } = {}) {
    const [kind, owner] = subject.split('/');
    const [path, options] = REQUESTS[kind](owner);
    const all = { ...options, query: { ...options.query, ...query, stringify_ids: true } };
    const { reply, ...read } =
      (await timedRead(this, facts.whole ? wholePath(path) : path, all, client)) ?? {};
    if (!reply) return undefined;
    this.history.noteRead({ subject, query, body: succeeded(reply).json, ...read, ...facts });
    return reply;
  }
}
