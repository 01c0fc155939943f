// Random writes that keep a Society in step, each held to the answer that the model expects.
import assert from 'node:assert/strict';
import { pick } from 'es-toolkit';
import { act, drained } from '../posts.js';
import { actingFor, outcomeOf, wholeNotifications } from '../social.js';
import { CLOSED, NOT_FOUND, PROTECTED, WITHHELD } from './society.js';

const FOLLOW_BARRED = [403, 162];
const INVALID = [400, 44];

/** The reply must be one of the refusals, or a success if there is none. Tells which. */
export function wentThrough(reply, refusals, what) {
  const allowed = (refusals.length > 0 ? refusals : [[200]]).map(String);
  const found = String(outcomeOf(reply));
  assert.ok(allowed.includes(found), `${what}: ${found}, not ${allowed.join(' or ')}`);
  return reply.status === 200;
}

/** Each write takes the user who acts, and gives another whom it concerns, if any. */
export class SocietyWrites {
  /** `clients` lead to the stack's services. `channels` has, by name, who may follow each. */
  constructor({ stack, clients, model, random, channels }) {
    Object.assign(this, { stack, clients, model, random, channels });
  }

  /** Every post ever made, since writes and reads must also name those that are gone. */
  posts = [];

  somePost = () => this.random.pick(this.posts.slice(-this.random.pick([4, 12, 60])));

  follow = async (user) => {
    const { model } = this;
    const [other, on] = [this.#other(user), this.random.chance(0.8)];
    const barred = on && model.barred(user, other) ? [FOLLOW_BARRED] : [];
    const json = await this.#edge(user, other, `friendships/${verb(on)}`, barred);
    if (!json) return other;
    model.ask(user, other, on);
    assert.deepEqual(
      [json.following, json.follow_request_sent],
      [model.isFollower(user, other), model.hasAsked(user, other)],
    );
    return other;
  };

  followInBatch = async (user) => {
    const other = this.#other(user, 'outgoing');
    if (!this.model.active(user, other) || this.model.barred(user, other)) return undefined;
    const json = { changes: [{ action: 'create', source_id: user, target_id: other }] };
    const reply = await this.stack.post('/1.1/friendships/batch.json', { as: 'service', json });
    wentThrough(reply, [], 'a batch');
    this.model.set('follows', user, other, true);
    return other;
  };

  answer = async (user) => {
    const [other, accepts] = [this.#other(user, 'incoming'), this.random.chance(0.7)];
    const done = await this.#edge(user, other, `friendships/${accepts ? 'accept' : 'deny'}`);
    if (done && this.model.hasAsked(other, user)) this.model.set('follows', other, user, accepts);
    return other;
  };

  removeFollower = async (user) => {
    const other = this.#other(user, 'followers');
    const done = await this.#edge(user, other, 'followers/destroy');
    if (done && this.model.isFollower(other, user)) this.model.set('follows', other, user, false);
    return other;
  };

  block = (user) => this.#hide(user, 'blocks', 'blocks');
  mute = (user) => this.#hide(user, 'mutes', 'mutes/users');

  protect = async (user) => {
    const on = this.random.chance(0.45);
    const done = await this.#send(user, 'account/update_profile', { protected: on });
    if (done) this.model.protect(user, on);
    return this.#other(user);
  };

  /** Between two names, so that each is given up and taken again. */
  rename = async (user) => {
    const { model, clients } = this;
    if (!model.active(user)) return;
    const isFirst = model.names.get(user) !== `u${user}`;
    const screen_name = `${isFirst ? 'u' : 'Other'}${user}`;
    await act(clients[user % clients.length], user, 'account/update_profile', { screen_name });
    model.names.set(user, screen_name);
  };

  publish = async (author, created_at) => {
    const { random, model } = this;
    const parent = random.chance(0.55) ? this.somePost() : undefined;
    const mention = random.chance(0.5) ? random.pick(model.users) : undefined;
    const { tag, named, channels_only, placed, unfit } = this.#someChannels(author, parent);
    const form = {
      status: textOf(model.names.get(mention), tag),
      created_at,
      in_reply_to_status_id: parent?.id,
      channels: named.join() || undefined,
      channels_only,
    };
    const refusals = [
      ...(parent ? model.writeRefusals(author, parent, parent) : []),
      ...named.flatMap((channel) => model.channelRefusals(author, channel)),
      ...(unfit ? [INVALID] : []),
    ];
    const backdated = created_at !== undefined;
    const json = await this.#send(author, 'statuses/update', form, refusals, backdated);
    if (json)
      this.#add(json, { author, parent, mention, text: form.status, named, backdated, ...placed });
  };

  /** To the millisecond of another post, or the one before. */
  backdate = (author) =>
    this.publish(author, Number(BigInt(this.somePost().id) >> 20n) - this.random.pick([0, 1]));

  edit = async (author) => {
    const { random, model } = this;
    const post = random.pick(
      model
        .postsBy(author)
        .filter(({ original }) => !original)
        .slice(0, 4),
    );
    if (!post) return;
    const mention = random.pick([post.mention, undefined, random.pick(model.users)]);
    const tag = this.#someTag(0.6);
    const channels = post.closedIn
      ? post.channels
      : [...new Set([...post.named, tag ?? []].flat())];
    const refusals = model.writeRefusals(author, post);
    if (post.channelsOnly && channels.length === 0) refusals.push(INVALID);
    const text = textOf(model.names.get(mention), tag);
    if (await this.#send(author, 'statuses/edit', { id: post.id, status: text }, refusals))
      model.edit(post, { text, mention, channels });
  };

  /** Only a service, acting for the user, makes a follower of a closed channel. */
  join = async (user, chosen) => {
    const { model, random } = this;
    const names = Object.keys(this.channels).filter((name) => this.channels[name].includes(user));
    const channel = chosen ?? random.pick(names);
    const on = random.chance(model.isMember(user, channel) ? 0.3 : 0.9);
    const byService = random.chance(0.8);
    const refusals = on && !byService ? model.channelRefusals(user, channel) : [];
    const route = `channels/${on ? '' : 'un'}follow`;
    const json = await this.#send(user, route, { channel }, refusals, byService);
    if (!json) return;
    model.join(user, channel, on);
    assert.equal(json.following, on);
  };

  /** Makes a list, changes its mode or destroys it. */
  curate = async (owner) => {
    const { model, random } = this;
    const list = model.curated.find((one) => one.owner === owner && !one.gone);
    const mode = random.pick(['private', 'public', 'public']);
    if (!list) {
      const json = await this.#send(owner, 'lists/create', { name: 'Some', mode });
      if (json) model.curated.push({ id: json.id_str, owner, mode });
      return;
    }
    const [action, change] = random.chance(0.3)
      ? ['destroy', { gone: true }]
      : ['update', { mode }];
    const done = await this.#send(owner, `lists/${action}`, { list_id: list.id, mode });
    if (done) Object.assign(list, change);
  };

  enlist = async () => {
    const { model, random } = this;
    const list = random.pick(
      model.curated.filter(({ gone, owner }) => !gone && model.active(owner)),
    );
    if (!list) return;
    const on = random.chance(0.7);
    const users = random.shuffled(model.users.filter((id) => model.active(id))).slice(0, 3);
    const form = { list_id: list.id, user_id: users.join() };
    const json = await this.#send(list.owner, `lists/members/${verb(on)}_all`, form);
    for (const user of users) model.list('listed', list.id)[on ? 'add' : 'remove'](user);
    assert.equal(json.member_count, model.shownList('listed', list.id).entries.length);
  };

  repost = async (author) => {
    const { model } = this;
    const post = this.somePost();
    const original = post.original ?? post;
    const refusals = model.writeRefusals(author, post);
    if (model.shows(post) && model.protected.has(original.author)) refusals.push(PROTECTED);
    if (model.shows(post) && post.closedIn) refusals.push(CLOSED);
    const json = await this.#send(author, 'statuses/retweet', { id: post.id }, refusals);
    if (json && !model.posts.has(json.id_str)) this.#add(json, { author, original });
  };

  react = async (user) => {
    const { model } = this;
    const [post, kind] = [this.somePost(), this.random.pick(['like', ...model.reactions])];
    const refusals = model.writeRefusals(user, post);
    const json = await this.#send(user, 'favorites/create', { id: post.id, kind }, refusals);
    if (!json) return;
    model.react(kind, user, post.original ?? post, true);
    assertStatuses([json], [model.statusFor(user, post.original ?? post)], 'a reaction');
  };

  unreact = async (user) => {
    const { model, random } = this;
    const kind = random.pick(model.reactions);
    const chosen = this.posts.filter(({ id }) => model.list(kind, id).has(user));
    const post = random.pick(chosen.slice(-6)) ?? this.somePost();
    if (await this.#undo(user, 'favorites/destroy', post, { kind })) {
      model.react(kind, user, post.original ?? post, false);
    }
  };

  remove = async (user) => {
    const post = this.random.pick(this.model.postsBy(user));
    if (!post) return;
    const undoes = post.original && this.random.chance(0.5);
    const done = await (undoes
      ? this.#undo(user, 'statuses/unretweet', post.original)
      : this.#undo(user, 'statuses/destroy', post));
    if (done) this.model.remove(post.id);
  };

  /** At a group's position, which may be below the mark, or far past the last. */
  mark = async (user) => {
    const { model, random, stack } = this;
    if (!model.active(user)) return;
    await drained(stack);
    const group = random.chance(0.85) ? random.pick(model.groups(user).slice(0, 12)) : undefined;
    const found = (await wholeNotifications(stack, user)).find(({ key }) => key === group?.key);
    assert.equal(found?.key, group?.key, `a group of ${user}`);
    await this.#send(user, 'notifications/mark', { position: found?.position ?? 10 ** 15 });
    model.mark(user, group?.at);
  };

  #someTag(chance) {
    const tags = Object.keys(this.channels).filter((name) => name.startsWith('tag:'));
    return this.random.chance(chance) ? this.random.pick(tags) : undefined;
  }

  /** What a new post asks for, and where that puts it, unless it is `unfit`. */
  #someChannels(author, parent) {
    const { model, random } = this;
    const all = Object.keys(this.channels);
    const tag = this.#someTag(0.35);
    const usable = all.filter((name) => model.channelRefusals(author, name).length === 0);
    const count = parent?.closedIn && random.chance(0.8) ? 0 : random.pick([0, 0, 0, 1, 1, 1, 2]);
    const joined = usable.filter((name) => model.closed.has(name));
    const pool = random.pick([all, usable, usable, ...Array(3).fill(joined[0] ? joined : usable)]);
    const named = random.shuffled(pool).slice(0, count);
    const closedIn = parent?.closedIn ?? named.find((name) => model.closed.has(name));
    const channels = closedIn ? [closedIn] : [...new Set([...named, tag ?? []].flat())];
    const channels_only = channels.length > 0 && random.chance(0.3);
    const placed = { channels, closedIn, channelsOnly: channels_only || closedIn !== undefined };
    const unfit = named.some((name) => !channels.includes(name));
    return { tag, named, channels_only, placed, unfit };
  }

  /** Mostly one from that list of the user's, if it has any. */
  #other(user, kind) {
    const { model, random } = this;
    const listed = kind && random.chance(0.8) && random.pick(model.list(kind, user).entries);
    return listed ? listed.id : random.pick(model.users.filter((id) => id !== user));
  }

  async #hide(user, relation, stem) {
    const on = this.random.chance(0.4);
    const other = this.#other(user, on ? undefined : relation);
    if (await this.#edge(user, other, `${stem}/${verb(on)}`)) {
      this.model.set(relation, user, other, on);
    }
    return other;
  }

  #add({ id_str: id }, post) {
    this.posts.push(Object.assign(post, { id }));
    this.model.add(post);
  }

  async #undo(user, route, post, form) {
    const { model } = this;
    const refusals = model.keeps(post) ? [] : [NOT_FOUND];
    const json = await this.#send(user, route, { id: post.id, ...form }, refusals);
    if (json) assert.equal('text' in json, model.sees(user, post), `what ${route} shows`);
    return json;
  }

  #edge(user, other, route, refusals = []) {
    const withheld = this.model.active(other) ? [] : [WITHHELD];
    return this.#send(user, route, { user_id: other }, [...refusals, ...withheld]);
  }

  /** Gives the reply's JSON if the write went through. */
  async #send(as, route, form, refusals = [], byService = false) {
    const options = { ...(byService ? actingFor(as) : { as }), form };
    const reply = await this.random.pick(this.clients).post(`/1.1/${route}.json`, options);
    const all = this.model.active(as) ? refusals : [...refusals, WITHHELD];
    return wentThrough(reply, all, `${route} ${JSON.stringify(form)} as ${as}`) && reply.json;
  }
}

const textOf = (name, tag) =>
  ['hi', name && `@${name}`, tag?.replace('tag:', '#').toUpperCase()].join(' ');

const verb = (on) => (on ? 'create' : 'destroy');

const fieldsOf = (status, wanted) =>
  wanted && status
    ? {
        ...Object.fromEntries(Object.keys(wanted).map((field) => [field, status[field]])),
        user: pick(status.user, Object.keys(wanted.user)),
        retweeted_status: fieldsOf(status.retweeted_status, wanted.retweeted_status),
      }
    : status;

/** `wanted` are from `Society.statusFor`. */
export function assertStatuses(statuses, wanted, what) {
  const ids = (some) => ({ [what]: some.map(({ id_str }) => id_str) });
  assert.deepEqual(ids(statuses), ids(wanted));
  const found = statuses.map((status, at) => fieldsOf(status, wanted[at]));
  assert.deepEqual({ [what]: found }, { [what]: wanted });
}
