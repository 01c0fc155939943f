import assert from 'node:assert/strict';
import { range, succeeded } from '../harness/graph.js';
import { actingFor } from '../harness/social.js';
import { Sender } from './sender.js';

export const USERS = range(1, 8).map(String);
export const ID_LISTS = ['1', '2'];
export const CLOSED = 'group:1';
export const CHANNELS = ['tag:few', 'tag:many', CLOSED];
export const CHANNEL_COUNTS = ['channel follows', 'channel posts', 'closed posts', 'closed left'];

/** Sizes that the writers hover around, so that a run of any length fits in memory. */
const LIST_SIZE = 1300;
const POSTS_EACH = 24;
/** Too few for their channel to be pulled. */
const FEW = USERS.slice(0, 3);
const IMPORT_CHANCE = 0.02;
/** Imported posts are this much older than the present, and so land among recent ones. */
const IMPORTED_AGES_MS = [9000, 3000, 100];

const followSides = (user, other) => [
  [`friends/${user}`, other],
  [`followers/${other}`, user],
];

/** Writes as one user, one write at a time, and records each in the history. */
export class Writer {
  #posts = 0;

  constructor(trial, user, random) {
    const { history, tally } = trial;
    Object.assign(this, { history, tally, user, random, sender: new Sender(trial, user) });
  }

  step() {
    const { random, history } = this;
    const other = random.pick(USERS.filter((id) => id !== this.user));
    const list = random.pick(ID_LISTS);
    const grows = (name, size) => random.chance(history.live(name).length < size ? 0.8 : 0.2);
    // Imports take turns in the service, and would soon hold up every writer.
    const maybeImported = (write) =>
      random.chance(IMPORT_CHANCE) ? history.alone(['import'], () => write(true)) : write(false);
    const choice = random.fraction();
    if (choice < 0.15) return maybeImported((imported) => this.toggleFollow(other, imported));
    if (choice < 0.2) return this.toggleMute(other);
    if (choice < 0.22) return this.toggleBlock(other);
    if (choice < 0.28) return this.toggleChannel(random.pick(CHANNELS));
    if (choice < 0.68) {
      if (!grows(`posts/${this.user}`, POSTS_EACH)) return this.delete();
      if (random.chance(0.3)) return this.repost(other);
      if (random.chance(0.4)) return this.postTo(random.pick(CHANNELS));
      return maybeImported((imported) => (imported ? this.importPosts() : this.post()));
    }
    const count = random.pick([1, 1, 3, 40]);
    if (!grows(`idlist/${list}`, LIST_SIZE)) return this.removeIds(list, count);
    return maybeImported((imported) => this.addIds(list, count, imported));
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

  toggleFollow(other, imported) {
    return this.#aloneWith(other, [], async () => {
      const { history, user } = this;
      const form = { user_id: other };
      if (this.#hasBlockWith(other)) {
        return assert.equal((await this.sender.send('friendships/create', { form })).status, 403);
      }
      const sides = followSides(user, other);
      const found = this.#find(sides);
      if (found.length > 0) return this.#write([], found, 'friendships/destroy', { form });
      if (sides.some(([name]) => history.isGrowing(name))) return;
      if (!imported) return this.#write(sides, [], 'friendships/create', { form });
      const rows = [{ source: user, target: other }];
      await history.record(sides, [], () => this.sender.import({ kind: 'follows' }, rows));
    });
  }

  toggleMute(other) {
    const name = `mutes/${this.user}`;
    const muted = this.history.live(name);
    const form = { user_id: muted.length > 1 ? muted[0].id : other };
    const found = this.#find([[name, form.user_id]]);
    if (found.length > 0) return this.#write([], found, 'mutes/users/destroy', { form });
    return this.#write([[name, other]], [], 'mutes/users/create', { form });
  }

  toggleBlock(stranger) {
    const { user } = this;
    const [block] = this.history.live(`blocks/${user}`);
    const other = block?.id ?? stranger;
    const form = { user_id: other };
    return this.#aloneWith(other, [], async () => {
      if (block) return this.#write([], [block], 'blocks/destroy', { form });
      const repostsOf = (reposter, author) =>
        this.history.live(`posts/${reposter}`).filter((entry) => entry.repostOf?.author === author);
      const ended = [
        ...this.#find([...followSides(user, other), ...followSides(other, user)]),
        ...repostsOf(user, other),
        ...repostsOf(other, user),
      ];
      await this.#write([[`blocks/${user}`, other]], ended, 'blocks/create', { form });
      this.tally('blocks');
    });
  }

  async toggleChannel(channel) {
    const { history, user } = this;
    const [side, form] = [[`members/${channel}`, user], { channel }];
    const found = this.#find([side]);
    if (found.length > 0) {
      await this.#write([], found, 'channels/unfollow', { form });
      return channel === CLOSED && this.tally('closed left');
    }
    if (history.isGrowing(side[0]) || (channel === 'tag:few' && !FEW.includes(user))) return;
    await this.#write([side], [], 'channels/follow', { ...actingFor(user), form });
    this.tally('channel follows');
  }

  async addIds(owner_id, count, imported) {
    if (this.history.isGrowing(`idlist/${owner_id}`)) return;
    const ids = Array.from({ length: count }, () => String(this.random.id()));
    const additions = ids.map((id) => [`idlist/${owner_id}`, id]);
    if (!imported) return this.#editIds(additions, [], 'add', owner_id, ids);
    const rows = ids.map((id) => ({ owner: owner_id, id }));
    await this.history.record(additions, [], () => this.sender.import({ kind: 'things' }, rows));
  }

  removeIds(owner_id, count) {
    const { history, random } = this;
    const live = history.live(`idlist/${owner_id}`);
    const pool = random.pick([live, live.slice(0, count), live.slice(-2 * count)]);
    const doomed = [...new Set(Array.from({ length: count }, () => random.pick(pool)))];
    const ids = doomed.map(({ id }) => id);
    return this.#editIds([], doomed, 'remove', owner_id, ids);
  }

  post(form = {}, placed = {}) {
    const headers = { 'idempotency-key': `post-${++this.#posts}` };
    const request = { form: { status: 'hi', ...form }, headers };
    return this.history.record([[`posts/${this.user}`]], [], async ([entry]) => {
      Object.assign(entry, placed);
      entry.id = succeeded(await this.sender.send('statuses/update', request)).json.id_str;
    });
  }

  async postTo(channel) {
    const form = { status: 'hi', channels: channel, channels_only: this.random.chance(0.4) };
    const closed = channel === CLOSED;
    if (closed && this.#find([[`members/${channel}`, this.user]]).length === 0) {
      return assert.equal((await this.sender.send('statuses/update', { form })).status, 403);
    }
    await this.post(form, { channel, only: closed || form.channels_only });
    this.tally(closed ? 'closed posts' : 'channel posts');
  }

  importPosts() {
    const rows = IMPORTED_AGES_MS.map((age) => ({
      user_id: this.user,
      created_at: new Date(Date.now() - age).toISOString(),
      external_id: String(++this.#posts * 10 + Number(this.user)),
    }));
    const additions = rows.map(() => [`posts/${this.user}`]);
    return this.history.record(additions, [], async (entries) => {
      for (const entry of entries) entry.imported = true;
      await this.sender.import({ kind: 'posts' }, rows);
      const form = { external_id: rows.map(({ external_id }) => external_id).join() };
      const { json } = succeeded(await this.sender.send('statuses/lookup', { form }));
      assert.equal(json.length, rows.length, 'an imported post is missing');
      json.forEach(({ id_str }, index) => (entries[index].id = id_str));
    });
  }

  async repost(author) {
    const originals = this.history
      .live(`posts/${author}`)
      .filter(({ repostOf, channel }) => !repostOf && channel !== CLOSED);
    const original = this.random.pick(originals.slice(-8));
    if (!original) return;
    const route = `statuses/retweet/${original.id}`;
    await this.#aloneWith(author, [`post ${original.id}`], async () => {
      if (this.#repostsOf(original.id, [this.user]).length > 0) return;
      if (this.#hasBlockWith(author)) {
        return assert.equal((await this.sender.send(route)).status, 403);
      }
      await this.history.record([[`posts/${this.user}`]], [], async ([entry]) => {
        entry.repostOf = { author, id: original.id };
        entry.id = succeeded(await this.sender.send(route)).json.id_str;
      });
      this.tally('reposts');
    });
  }

  async delete() {
    const { history } = this;
    const live = history.live(`posts/${this.user}`);
    const entry = this.random.pick(this.random.pick([live, live.slice(-3)]));
    if (!entry) return;
    const { id } = entry.repostOf ?? entry;
    if (entry.repostOf) {
      const undo = () => this.#write([], [entry], `statuses/unretweet/${id}`);
      return this.#aloneWith(entry.repostOf.author, [`post ${id}`], undo);
    }
    await history.alone([`post ${id}`], () =>
      history.record([], [entry, ...this.#repostsOf(id, USERS)], async () => {
        const reply = await this.sender.send(`statuses/destroy/${id}`);
        const wentThroughEarlier = reply.status === 404 && reply.tries > 1;
        if (!wentThroughEarlier) succeeded(reply);
      }),
    );
  }

  /** A follow or a repost that raced with a block would have no one right outcome. */
  #aloneWith(other, further, work) {
    return this.history.alone([`users ${[this.user, other].sort()}`, ...further], work);
  }

  #hasBlockWith(other) {
    const either = [
      [`blocks/${this.user}`, other],
      [`blocks/${other}`, this.user],
    ];
    return this.#find(either).length > 0;
  }

  #find(sides) {
    return sides.flatMap(([name, id]) => this.history.live(name).filter((e) => e.id === id));
  }

  #repostsOf(id, users) {
    const posts = users.flatMap((user) => this.history.live(`posts/${user}`));
    return posts.filter((entry) => entry.repostOf?.id === id);
  }

  #editIds(additions, removals, action, owner_id, ids) {
    const options = { as: 'service', form: { owner_id, id: ids.join() } };
    return this.#write(additions, removals, `idlists/things/${action}`, options);
  }

  #write(additions, removals, route, options) {
    const send = async () => succeeded(await this.sender.send(route, options));
    return this.history.record(additions, removals, send);
  }
}
