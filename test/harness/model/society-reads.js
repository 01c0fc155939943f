// Reads that are held to a Society.
import assert from 'node:assert/strict';
import { pick } from 'es-toolkit';
import { fromModule } from '../graph.js';
import { homeOf } from '../posts.js';
import { read, wholeNotifications } from '../social.js';
import { gistOf, unreadAmong } from './groups.js';
import { ModuleShare } from './module-share.js';
import { rootOf } from './society.js';
import { assertStatuses, wentThrough } from './society-writes.js';
import { HOME_OPTIONS, idsOf } from './world.js';

export class SocietyReads {
  /** How many replies had each status, and came from each source. */
  seen = {};
  share = new ModuleShare();

  constructor({ stack, model, random }) {
    Object.assign(this, { stack, model, random });
  }

  /** All that a write changes before it is answered. */
  async account(viewer, owner) {
    const { model } = this;
    if (!model.active(owner)) return;
    const refusals = [model.barrier(viewer, owner)].filter(Boolean);
    const query = { user_id: owner };
    for (const kind of ['followers', 'friends']) {
      await this.#list(viewer, `${kind}/ids`, query, refusals, model.shownList(kind, owner).ids);
    }
    const own = ({ author, channelsOnly }) => author === owner && !channelsOnly;
    await this.#timeline(viewer, 'statuses/user_timeline', query, refusals, own);
    const kind = this.random.pick(model.reactions);
    const chosen = ({ id }) => model.list(kind, id).has(owner);
    await this.#timeline(viewer, 'favorites/list', { ...query, kind }, refusals, chosen);
  }

  async post(viewer, post) {
    const { model } = this;
    const refusals = model.refusals(viewer, post);
    const [query, original] = [{ id: post.id }, post.original ?? post];
    await this.#get(viewer, 'statuses/show', query, refusals, (json, what) =>
      assertStatuses([json], [model.statusFor(viewer, post)], what),
    );
    const kind = this.random.pick(model.reactions);
    const reactors = model.shownList(kind, original.id).ids;
    // The module knows of a further kind only from a post that has some.
    const due = kind === 'like' || reactors.length > 0;
    await this.#list(
      viewer,
      'statuses/favoriters/ids',
      { ...query, kind },
      refusals,
      reactors,
      due,
    );
    const reposters = model.repostsOf(original).map(({ author }) => String(author));
    await this.#list(viewer, 'statuses/retweeters/ids', query, refusals, reposters);
    await this.#timeline(viewer, 'statuses/replies', query, refusals, (p) => p.parent === post);
    // Replies go on naming a root that is gone, so that may still give its thread.
    if (!post.parent && !model.shows(post)) return;
    const inThread = (other) => rootOf(other) === rootOf(post);
    await this.#timeline(viewer, 'statuses/conversation', query, refusals, inThread);
  }

  async channel(viewer, channel) {
    const { model } = this;
    const [query, refusals] = [{ channel }, model.channelRefusals(viewer, channel)];
    const isIn = (post) => model.isIn(channel, post);
    const members = model.shownList('members', channel).ids;
    await this.#get(viewer, 'channels/show', query, refusals, (json, what) =>
      assert.deepEqual(
        { what, ...json },
        {
          what,
          channel,
          closed: model.closed.has(channel),
          followers_count: members.length,
          statuses_count: model.timeline('service', isIn).length,
          following: model.isMember(viewer, channel),
        },
      ),
    );
    await this.#list(viewer, 'channels/followers/ids', query, refusals, members);
    const belongs = (post) => isIn(post) && !model.hides(viewer, post.author);
    await this.#timeline(viewer, 'channels/timeline', query, refusals, belongs);
  }

  async curated(viewer, list) {
    const { model } = this;
    const [query, refusals] = [{ list_id: list.id }, model.listRefusals(viewer, list)];
    const members = model.shownList('listed', list.id);
    await this.#get(viewer, 'lists/members', query, refusals, ({ users }, what) =>
      assert.deepEqual([what, users.map(({ id_str }) => id_str)], [what, members.ids]),
    );
    const belongs = (post) =>
      members.has(post.author) && !post.channelsOnly && model.hears(viewer, post);
    await this.#timeline(viewer, 'lists/statuses', query, refusals, belongs);
  }

  statuses(viewer, posts) {
    const visible = posts.filter((post) => this.model.sees(viewer, post));
    const check = (json, what) => this.#sameStatuses(viewer, json, visible, what);
    // A withheld author's post has no card, so only the service can leave it out.
    const due = posts.every((post) =>
      this.model.active(post.author, (post.original ?? post).author),
    );
    return this.#get(viewer, 'statuses/lookup', { id: idsOf(posts).join() }, [], check, due);
  }

  async lookups(viewer, posts) {
    const { model } = this;
    await this.statuses(viewer, posts);
    await this.statuses(viewer, posts.filter(model.stands));
    const active = model.users.filter((user) => model.active(user));
    await this.#get(viewer, 'users/lookup', { user_id: model.users.join() }, [], (json, what) =>
      this.#sameUsers(json, active, what),
    );
  }

  /** By name. */
  async user(viewer, user) {
    if (!this.model.active(user)) return;
    const query = { screen_name: this.model.names.get(user) };
    await this.#get(viewer, 'users/show', query, [], (json, what) =>
      this.#sameUsers([json], [user], what),
    );
  }

  /** Needs a drained queue. */
  async delivered(user) {
    const { model } = this;
    for (const kind of ['incoming', 'outgoing']) {
      await this.#list(user, `friendships/${kind}`, {}, [], model.shownList(kind, user).ids);
    }
    const timelines = model.shownTimelines(user);
    for (const type of ['home', 'mentions']) {
      const belongs = (post) => timelines[type].includes(post);
      await this.#timeline(user, `statuses/${type}_timeline`, {}, [], belongs);
    }
    const options = this.random.pick(HOME_OPTIONS.slice(1));
    const home = model.home(user, options);
    await this.#timeline(user, 'statuses/home_timeline', options, [], (p) => home.includes(p));
    const count = this.random.pick([7, 25]);
    assert.deepEqual(
      [user, options, await homeOf(this.stack, user, { ...options, count })],
      [user, options, idsOf(home)],
    );
    const { channels } = await read(this.stack, user, 'channels/following');
    assert.deepEqual(channels, model.list('channels', user).ids);
    await this.#notifications(user);
  }

  /** With the notifier behind, groups may be missing or linger, but none shows what is closed. */
  async nothingClosed(user) {
    const { model } = this;
    const { groups } = await read(this.stack, user, 'notifications/list', { count: 100 });
    for (const { key, users, status } of groups) {
      const unheard = users.filter(({ id }) => model.hides(user, id) || !model.active(id));
      assert.deepEqual(unheard, [], `${key} of ${user}`);
      const post = status && model.posts.get(status.id_str);
      assert.ok(!status || (post && model.sees(user, post)), `${user} is shown ${key}`);
    }
  }

  async #notifications(user) {
    const { model, random, stack } = this;
    const wanted = model.groups(user);
    const groups = await wholeNotifications(stack, user, { count: random.pick([7, 20, 100]) });
    assert.deepEqual({ [user]: groups.map(gistOf) }, { [user]: wanted.map(gistOf) });
    for (const { key, type, status } of groups) {
      this.#count(type);
      const post = model.posts.get(key.split(':')[1]);
      this.#sameStatuses(user, status ? [status] : [], post ? [post] : [], key);
    }
    const types = [...new Set([random.pick(wanted)?.type ?? 'like', 'follow_request'])];
    const some = await wholeNotifications(stack, user, { count: 5, types: types.join() });
    assert.deepEqual(
      some,
      groups.filter(({ type }) => types.includes(type)),
    );
    for (const route of ['notifications/unread', 'notifications/list']) {
      await this.#get(user, route, {}, [], ({ unread_count }, what) =>
        assert.equal(unread_count, unreadAmong(wanted), what),
      );
    }
  }

  #list(viewer, route, query, refusals, ids, due) {
    const count = this.random.pick([2, 20]);
    return this.#get(
      viewer,
      route,
      { ...query, count, stringify_ids: true },
      refusals,
      (json, what) =>
        assert.deepEqual(
          [what, json.ids, json.total_count],
          [what, ids.slice(0, count), ids.length],
        ),
      due,
    );
  }

  /** One page, by random bounds, of statuses and of ids. */
  async #timeline(viewer, route, named, refusals, belongs) {
    const { model, random } = this;
    const all = model.timeline(viewer, belongs);
    const bound = (chance) => (random.chance(chance) ? random.pick(all)?.id : undefined);
    const [since_id, max_id] = [bound(0.15), bound(0.25)];
    const min_id = since_id ? undefined : bound(0.4);
    const count = random.pick([1, 3, 8, 40]);
    const within = all.filter(
      ({ id }) =>
        BigInt(id) > BigInt(since_id ?? min_id ?? 0) && BigInt(id) <= BigInt(max_id ?? id),
    );
    const page = min_id ? within.slice(-count) : within.slice(0, count);
    const query = { ...named, count, since_id, max_id, min_id };
    const sameIds = ({ ids }, what) => assert.deepEqual([what, ids], [what, idsOf(page)]);
    const samePosts = (json, what) => this.#sameStatuses(viewer, json, page, what);
    const ofIds = await this.#get(viewer, `${route}/ids`, query, refusals, sameIds, false);
    // The ids tell whether the page lies within the cached window. Mentions have no such window.
    const due = fromModule(ofIds) || route === 'statuses/mentions_timeline';
    await this.#get(viewer, route, query, refusals, samePosts, due);
  }

  #sameUsers(found, users, what) {
    const { model } = this;
    const wanted = users.map((user) => ({
      ...model.authorFor(user),
      followers_count: model.shownList('followers', user).entries.length,
      friends_count: model.shownList('friends', user).entries.length,
      statuses_count: model.shownTimelines(user).user.length,
    }));
    const fields = found.map((user) => pick(user, Object.keys(wanted[0])));
    assert.deepEqual({ [what]: fields }, { [what]: wanted });
  }

  #sameStatuses(viewer, statuses, posts, what) {
    if (posts.some(({ closedIn }) => closedIn)) this.#count('closed posts');
    const wanted = posts.map((post) => this.model.statusFor(viewer, post));
    assertStatuses(statuses, wanted, what);
  }

  /** A miss is read again, so that what it has cached is held to the model too. */
  #get(as, route, query, refusals, check, due) {
    const judge = (reply) => {
      const source = reply.headers['x-skein-cache'];
      const what = `${route} ${JSON.stringify(query)} as ${as} (${source})`;
      this.#count(source);
      if (wentThrough(reply, refusals, what)) check(reply.json, what);
      else this.#count(reply.json.errors[0].code);
    };
    return this.share.read(this.stack, route, { as, query }, judge, due);
  }

  #count(name) {
    this.seen[name] = (this.seen[name] ?? 0) + 1;
  }
}
