import assert from 'node:assert/strict';
import pLimit from 'p-limit';
import { fromModule, range, succeeded } from '../harness/graph.js';
import { gistOf, unreadAmong } from '../harness/model/groups.js';
import { Society } from '../harness/model/society.js';
import { wentThrough } from '../harness/model/society-writes.js';
import { idsOf, wholeNotifications } from '../harness/social.js';
import { until } from '../harness/until.js';
import { Sender } from './sender.js';

/** They differ in the service that they write to. */
export const HOSTS = [21, 22];
export const GUESTS = range(31, 5);
export const CIRCLE_COUNTS = [
  'likes',
  'replies',
  'protections',
  'requests',
  'answers',
  'marks',
  'edits',
  'renames',
];

const POSTS = 2;
const MOST_REPLIES = 12;

/**
 * A host, and guests who like, answer, follow and ask. It makes one write at a time, so a model
 * knows the outcome of each, and the history gets what that changes in the model.
 */
export class Circle {
  posts = [];
  #turn = pLimit(1);
  #keys = 0;
  /** The last audit's groups, each with its position and the model's time for it. */
  #markable = [];

  constructor(trial, host, random) {
    const { history, tally } = trial;
    Object.assign(this, { trial, history, tally, host, random });
    this.model = new Society([host, ...GUESTS]);
  }

  async fill() {
    while (this.posts.length < POSTS) {
      this.posts.push(await this.#publish(this.host, `pinned/${this.host}`));
    }
    await this.#rename();
  }

  step() {
    const { random, model, host } = this;
    const [guest, post] = [random.pick(GUESTS), random.pick(this.posts)];
    const among = (kind) => random.pick(model.list(kind, host).entries)?.id;
    const writes = [
      ...Array(5).fill(() => this.#toggleLike(guest, post)),
      ...Array(3).fill(() => this.#reply(guest, post)),
      ...Array(4).fill(() => this.#toggleFollow(guest)),
      ...Array(2).fill(() => this.#answer(among('incoming'))),
      ...Array(2).fill(() => this.#toggleProtection()),
      () => this.#removeFollower(among('followers')),
      () => this.#toggleBlock(among('blocks') ?? guest),
      () => this.#mark(),
      () => this.#edit(post),
      () => this.#rename(),
    ];
    return this.#turn(random.pick(writes));
  }

  /** Holds the writes back until the host's notifications are the model's, in the module too. */
  audit() {
    const { trial, host, model } = this;
    return this.#turn(() =>
      until(async () => {
        const [found, wanted] = [
          await wholeNotifications(trial.site.stack, host),
          model.groups(host),
        ];
        assert.deepEqual(found.map(gistOf), wanted.map(gistOf));
        const ask = (route) => trial.site.stack.get(`/1.1/${route}.json?count=50`, { as: host });
        const replies = await Promise.all(
          ['statuses/mentions_timeline', 'notifications/unread'].map(ask),
        );
        const [mentions, { unread_count }] = replies.map((reply) => succeeded(reply).json);
        assert.deepEqual(
          [idsOf(mentions), unread_count],
          [model.shownTimelines(host).mentions.map(({ id }) => id), unreadAmong(wanted)],
        );
        assert.ok(replies.every(fromModule), 'the module hands them over');
        this.#markable = found.map(({ position }, index) => ({ position, ...wanted[index] }));
        return true;
      }, `the notifications of ${host} to be the facts`),
    );
  }

  async #toggleLike(guest, post) {
    const { model } = this;
    const on = !model.list('like', post.id).has(guest);
    const request = [guest, `favorites/${on ? 'create' : 'destroy'}`, { id: post.id }];
    if (on && (await this.#isRefused(post, request))) return;
    await this.#write(request, () => model.react('like', guest, post, on));
    this.tally('likes');
  }

  async #reply(guest, parent) {
    const replies = this.model.timeline('service', (post) => post.parent === parent);
    if (replies.length >= MOST_REPLIES) return this.#delete(this.random.pick(replies));
    const form = { status: 'hi', in_reply_to_status_id: parent.id };
    if (await this.#isRefused(parent, [guest, 'statuses/update', form])) return;
    await this.#publish(guest, `replies/${parent.id}`, parent);
    this.tally('replies');
  }

  async #publish(author, subject, parent) {
    const post = { author, parent, text: 'hi' };
    const form = { status: post.text, in_reply_to_status_id: parent?.id };
    const headers = { 'idempotency-key': `${this.host}-${++this.#keys}` };
    await this.history.record([[subject]], [], async ([entry]) => {
      const reply = await this.#send(author, 'statuses/update', form, headers);
      entry.id = post.id = succeeded(reply).json.id_str;
    });
    this.model.add(post);
    return post;
  }

  #delete({ id, author, parent }) {
    this.model.remove(id);
    const entries = this.history.live(`replies/${parent.id}`).filter((entry) => entry.id === id);
    return this.history.record([], entries, async () => {
      const reply = await this.#send(author, 'statuses/destroy', { id });
      const wentThroughEarlier = reply.status === 404 && reply.tries > 1;
      if (!wentThroughEarlier) succeeded(reply);
    });
  }

  async #edit(post) {
    const text = `edit ${++this.#keys}`;
    const request = [this.host, 'statuses/edit', { id: post.id, status: text }];
    await this.#write(request, () => (post.text = text));
    this.tally('edits');
  }

  async #rename() {
    const { model, host } = this;
    const screen_name = `host${host}_${++this.#keys}`;
    const request = [host, 'account/update_profile', { screen_name }];
    await this.#write(request, () => model.names.set(host, screen_name));
    this.tally('renames');
  }

  async #toggleFollow(guest) {
    const { model, host } = this;
    if (model.barred(guest, host)) return;
    const on = !model.isFollower(guest, host) && !model.hasAsked(guest, host);
    const request = [guest, `friendships/${on ? 'create' : 'destroy'}`, { user_id: host }];
    await this.#write(request, () => model.ask(guest, host, on));
    if (model.hasAsked(guest, host)) this.tally('requests');
  }

  async #answer(guest) {
    if (!guest) return;
    const accepts = this.random.chance(0.7);
    const request = [this.host, `friendships/${accepts ? 'accept' : 'deny'}`, { user_id: guest }];
    await this.#write(request, () => this.model.set('follows', guest, this.host, accepts));
    this.tally('answers');
  }

  async #removeFollower(guest) {
    if (!guest) return;
    const request = [this.host, 'followers/destroy', { user_id: guest }];
    await this.#write(request, () => this.model.set('follows', guest, this.host, false));
  }

  async #toggleProtection() {
    const { model, host } = this;
    const on = !model.protected.has(host);
    // Mostly protected, or few requests would last until they are answered.
    if (!on && this.random.chance(0.5)) return;
    const request = [host, 'account/update_profile', { protected: on }];
    await this.#write(request, () => model.protect(host, on));
    this.tally('protections');
  }

  #toggleBlock(guest) {
    const { model, host } = this;
    const on = !model.barred(host, guest);
    const request = [host, `blocks/${on ? 'create' : 'destroy'}`, { user_id: guest }];
    return this.#write(request, () => model.set('blocks', host, guest, on));
  }

  async #mark() {
    const { position, at } = this.random.pick(this.#markable) ?? {};
    if (!position) return;
    const request = [this.host, 'notifications/mark', { position }];
    await this.#write(request, () => this.model.mark(this.host, at));
    this.tally('marks');
  }

  /** If the model refuses a write that names the post, sends it to see that Skein does too. */
  async #isRefused(post, request) {
    const refusals = this.model.writeRefusals(request[0], post);
    return refusals.length > 0 && !wentThrough(await this.#send(...request), refusals, request[1]);
  }

  /** The model's lists, oldest first, by their subjects in the history. */
  #lists() {
    const { model, host } = this;
    const ids = (kind, owner) => model.list(kind, owner).ids.reverse();
    return [
      [`protected/${host}`, model.protected.has(host) ? [String(host)] : []],
      ...['followers', 'incoming', 'blocks'].map((kind) => [`${kind}/${host}`, ids(kind, host)]),
      ...this.posts.map(({ id }) => [`likers/${id}`, ids('like', id)]),
      ...this.posts.map(({ id, text }) => [`text/${id}`, [text]]),
      [`name/${host}`, [model.names.get(host)]],
    ];
  }

  #write(request, changeModel) {
    changeModel();
    const [additions, removals] = [[], []];
    for (const [name, ids] of this.#lists()) {
      const live = this.history.live(name);
      removals.push(...live.filter(({ id }) => !ids.includes(id)));
      additions.push(...ids.filter((id) => !live.some((e) => e.id === id)).map((id) => [name, id]));
    }
    const send = async () => succeeded(await this.#send(...request));
    return this.history.record(additions, removals, send);
  }

  #send(user, route, form, headers) {
    return new Sender(this.trial, user).send(route, { form, headers });
  }
}
