import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { range, succeeded } from '../harness/graph.js';

export const USERS = range(1, 8).map(String);
export const ID_LISTS = ['1', '2'];

/** Sizes that the writers hover around, so that a run of any length fits in memory. */
const LIST_SIZE = 1300;
const POSTS_EACH = 24;
const RETRY_MS = 30;
const GIVE_UP_MS = 60_000;

/** Writes as one user, one write at a time, and records each in the history. */
export class Writer {
  #posts = 0;

  constructor({ site, history, tally }, user, random) {
    Object.assign(this, { site, history, tally, user, random });
  }

  step() {
    const { random } = this;
    const other = random.pick(USERS.filter((id) => id !== this.user));
    const list = random.pick(ID_LISTS);
    const grows = (name, size) => random.chance(this.history.live(name).length < size ? 0.8 : 0.2);
    const choice = random.fraction();
    if (choice < 0.15) return this.toggleFollow(other);
    if (choice < 0.2) return this.toggleMute(other);
    if (choice < 0.6) return grows(`posts/${this.user}`, POSTS_EACH) ? this.post() : this.delete();
    const count = random.pick([1, 1, 3, 40]);
    const adds = grows(`idlist/${list}`, LIST_SIZE);
    return adds ? this.addIds(list, count) : this.removeIds(list, count);
  }

  async fill() {
    if (ID_LISTS.includes(this.user)) {
      await this.addIds(this.user, LIST_SIZE / 2);
      await this.addIds(this.user, LIST_SIZE / 2);
    }
    for (let count = 0; count < 10; count++) await this.post();
    for (const other of USERS) {
      if (other !== this.user && this.random.chance(0.6)) await this.toggleFollow(other);
    }
  }

  toggleFollow(other) {
    const { user } = this;
    const sides = { [`friends/${user}`]: other, [`followers/${other}`]: user };
    return this.#toggle('friendships', other, Object.entries(sides));
  }

  toggleMute(other) {
    const muted = this.history.live(`mutes/${this.user}`);
    const id = muted.length > 1 ? muted[0].id : other;
    return this.#toggle('mutes/users', id, [[`mutes/${this.user}`, id]]);
  }

  async addIds(owner_id, count) {
    const { history } = this;
    if (history.isGrowing(`idlist/${owner_id}`)) return;
    const write = history.begin();
    const ids = Array.from({ length: count }, () => String(this.random.id()));
    for (const id of ids) history.add(write, `idlist/${owner_id}`, id);
    await this.#editIds('add', owner_id, ids);
    history.acknowledge(write);
  }

  async removeIds(owner_id, count) {
    const { history, random } = this;
    const live = history.live(`idlist/${owner_id}`);
    const pool = random.pick([live, live.slice(0, count), live.slice(-2 * count)]);
    const doomed = [...new Set(Array.from({ length: count }, () => random.pick(pool)))];
    const write = history.begin();
    for (const entry of doomed) history.remove(write, entry);
    const ids = doomed.map(({ id }) => id);
    await this.#editIds('remove', owner_id, ids);
    history.acknowledge(write);
  }

  async post() {
    const write = this.history.begin();
    const entry = this.history.add(write, `posts/${this.user}`);
    const headers = { 'idempotency-key': `post-${++this.#posts}` };
    const reply = await this.#send('statuses/update', { form: { status: 'hello' }, headers });
    entry.id = succeeded(reply).json.id_str;
    this.history.acknowledge(write);
  }

  async delete() {
    const live = this.history.live(`posts/${this.user}`);
    const entry = this.random.pick(this.random.pick([live, live.slice(-3)]));
    if (!entry) return;
    const write = this.history.begin();
    this.history.remove(write, entry);
    const reply = await this.#send(`statuses/destroy/${entry.id}`);
    const wentThroughEarlier = reply.status === 404 && reply.tries > 1;
    if (!wentThroughEarlier) succeeded(reply);
    this.history.acknowledge(write);
  }

  async #toggle(route, user_id, sides) {
    const { history } = this;
    const found = sides.map(([name, id]) => history.live(name).find((entry) => entry.id === id));
    if (!found[0] && sides.some(([name]) => history.isGrowing(name))) return;
    const write = history.begin();
    if (found[0]) for (const entry of found) history.remove(write, entry);
    else for (const [name, id] of sides) history.add(write, name, id);
    const action = found[0] ? 'destroy' : 'create';
    succeeded(await this.#send(`${route}/${action}`, { form: { user_id } }));
    history.acknowledge(write);
  }

  async #editIds(action, owner_id, ids) {
    const form = { owner_id, id: ids.join() };
    succeeded(await this.#send(`idlists/things/${action}`, { as: 'service', form }));
  }

  /** Repeats a write until its outcome is known. */
  async #send(route, options) {
    const deadline = Date.now() + GIVE_UP_MS;
    // Each keeps to one service, so that some go on writing while the other is frozen.
    let viaNginx = Number(this.user) % 3 !== 0;
    for (let tries = 1; ; tries++) {
      const client = viaNginx ? this.site.stack.http : this.site.second.http;
      const reply = await client
        .post(`/1.1/${route}.json`, { as: this.user, ...options })
        .catch((error) => ({ text: error.message }));
      if (reply.status && reply.status !== 503) {
        this.tally('writes');
        return { ...reply, tries };
      }
      this.tally('writes retried');
      assert.ok(Date.now() < deadline, `${route} was never acknowledged: ${reply.text}`);
      // A try that nginx dropped may still be in the first service: queue up behind it there.
      if (reply.status || !viaNginx) viaNginx = !viaNginx;
      await sleep(RETRY_MS);
    }
  }
}
