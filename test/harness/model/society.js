import { Community } from './community.js';
import { groupActs } from './groups.js';

export const NOT_FOUND = [404, 144];
export const NO_USER = [404, 50];
export const NO_LIST = [404, 34];
export const WITHHELD = [403, 64];
export const BLOCKED = [403, 136];
export const PROTECTED = [403, 179];
export const CLOSED = PROTECTED;

export const rootOf = (post) => (post.parent ? rootOf(post.parent) : post);

const today = () => new Date().toISOString().slice(0, 10);

/**
 * A community with protected accounts, requests, reactions, threads, notifications, closed channels
 * and curated lists. It keeps only facts and their order. A viewer is a user, 'service', or undefined for no token.
 */
export class Society extends Community {
  closed = new Set();
  /** Every curated list ever made: {id, owner, mode, gone}. Its members are the list 'listed'. */
  curated = [];
  /** Screen names, by user. */
  names = new Map();
  #clock = 0;
  /** When each entry of a list was last added, as {at, day}. */
  #times = new Map();
  #marks = new Map();

  constructor(users, reactions = ['like']) {
    super();
    Object.assign(this, { users, reactions });
  }

  stands = (post) =>
    this.posts.has(post.id) && this.active(post.author, (post.original ?? post).author);

  shows = (post) => this.stands(post) && !this.protected.has(post.original?.author);

  isFollower = (user, owner) => this.list('followers', owner).has(user);
  hasAsked = (user, owner) => this.list('incoming', owner).has(user);
  needsLeave = (user, owner) => this.protected.has(owner) && !this.isFollower(user, owner);

  set(relation, source, target, on) {
    if (relation === 'follows') {
      this.request(source, target, false);
      this.#edit('followers', target, source, on);
    }
    super.set(relation, source, target, on);
  }

  request(source, target, on) {
    this.#edit('incoming', target, source, on);
    this.#edit('outgoing', source, target, on);
  }

  /** A user's own follow or unfollow. */
  ask(source, target, on) {
    if (on && this.needsLeave(source, target)) this.request(source, target, true);
    else this.set('follows', source, target, on);
  }

  protect(user, on) {
    this.protected[on ? 'add' : 'delete'](user);
    this.#acceptDue();
  }

  setState(user, state) {
    super.setState(user, state);
    this.#acceptDue();
  }

  react(kind, user, post, on) {
    this.#edit(kind, post.id, user, on);
  }

  add(post) {
    if (!this.posts.has(post.id)) super.add(Object.assign(post, { at: ++this.#clock }));
  }

  /** A mention that an edit adds is an act of its own. */
  edit(post, { text, mention, channels }) {
    if (text === post.text) return;
    if (mention !== post.mention) post.mentionedAt = ++this.#clock;
    if (channels.some((name) => !post.channels.includes(name))) post.retagged = true;
    Object.assign(post, { text, mention, channels });
  }

  /** Without `at`, all that has happened. */
  mark(user, at = this.#clock) {
    this.#marks.set(user, Math.max(at, this.#marks.get(user) ?? 0));
  }

  /** What keeps the viewer from an account's posts and lists, if anything. */
  barrier(viewer, owner) {
    if (viewer === 'service' || viewer === owner) return undefined;
    if (this.list('blocks', owner).has(viewer)) return BLOCKED;
    return this.needsLeave(viewer, owner) ? PROTECTED : undefined;
  }

  channelRefusals = (viewer, channel) =>
    viewer === 'service' || !this.closed.has(channel) || this.isMember(viewer, channel)
      ? []
      : [CLOSED];

  listRefusals(viewer, { owner, mode, gone }) {
    const isSecret = gone || (mode === 'private' && ![owner, 'service'].includes(viewer));
    if (this.state(owner) === 'erased') return [NO_LIST];
    if (isSecret) return [NO_LIST];
    return this.active(owner) ? [this.barrier(viewer, owner)].filter(Boolean) : [NO_USER];
  }

  /** Every reason to refuse the viewer a post. Any of them is a right answer. */
  refusals(viewer, post) {
    if (!this.stands(post)) return [NOT_FOUND];
    if (post.closedIn) {
      const blocked = this.barrier(viewer, post.author) === BLOCKED ? [BLOCKED] : [];
      return [...blocked, ...this.channelRefusals(viewer, post.closedIn)];
    }
    const behind = post.original && this.barrier(viewer, post.original.author);
    return [this.barrier(viewer, post.author), this.shows(post) ? behind : NOT_FOUND].filter(
      Boolean,
    );
  }

  /** The same for a reaction, a reply or a repost, which a block with its `target` refuses. */
  writeRefusals(user, post, target = post.original ?? post) {
    const barred = this.stands(post) && !this.mayAnswer(user, target);
    return [...this.refusals(user, post), ...(barred ? [BLOCKED] : [])];
  }

  sees = (viewer, post) => this.refusals(viewer, post).length === 0;

  /** The posts that `belong` and that the viewer sees, newest first. */
  timeline = (viewer, belongs) =>
    [...this.posts.values()].filter((post) => belongs(post) && this.sees(viewer, post)).reverse();

  /** Newest first, and with those that protection hides. */
  repostsOf = ({ id }) =>
    [...this.posts.values()].filter((p) => p.original?.id === id && this.stands(p)).reverse();

  /** The fields of a user that a status is held to. */
  authorFor = (id) => ({ id, screen_name: this.names.get(id), protected: this.protected.has(id) });

  /** The fields of a status that this model speaks of. */
  statusFor(viewer, post) {
    const original = post.original ?? post;
    const reposters = this.repostsOf(original).map(({ author }) => author);
    const reactors = (kind) => this.shownList(kind, original.id);
    const further = this.reactions.slice(1).filter((kind) => reactors(kind).entries.length > 0);
    return {
      id_str: post.id,
      text: post.original ? `RT @${this.names.get(original.author)}: ${original.text}` : post.text,
      user: this.authorFor(post.author),
      channels: post.channels ?? [],
      conversation_id_str: rootOf(post).id,
      favorite_count: reactors('like').entries.length,
      retweet_count: reposters.length,
      reply_count: this.timeline('service', ({ parent }) => parent?.id === post.id).length,
      favorited: reactors('like').has(viewer),
      retweeted: reposters.includes(viewer),
      reactions: Object.fromEntries(further.map((kind) => [kind, reactors(kind).entries.length])),
      own_reactions: further.filter((kind) => reactors(kind).has(viewer)),
      retweeted_status: post.original && this.statusFor(viewer, original),
    };
  }

  groups(owner) {
    const acts = [
      ...this.#actsIn('followers', owner, 'follow'),
      ...this.#actsIn('incoming', owner, 'follow_request'),
      ...[...this.posts.values()].flatMap((post) => this.#actsOfPost(owner, post)),
    ];
    const isHeard = ({ actor }) =>
      actor !== owner && this.active(actor) && !this.hides(owner, actor);
    return groupActs(acts.filter(isHeard), this.#marks.get(owner));
  }

  #actsOfPost(owner, post) {
    const { id, author: actor, at, original, parent, mention } = post;
    if (original) {
      return original.author === owner ? { type: 'repost', subject: original.id, actor, at } : [];
    }
    if (!this.sees(owner, post)) return [];
    if (actor === owner) return this.reactions.flatMap((kind) => this.#actsIn(kind, id, kind, id));
    const type = parent?.author === owner ? 'reply' : mention === owner && 'mention';
    if (type === 'mention' && post.mentionedAt)
      return { type, subject: id, actor, at: post.mentionedAt };
    return type && !post.backdated ? { type, subject: id, actor, at } : [];
  }

  #actsIn(kind, owner, type, subject) {
    return this.list(kind, owner).entries.map(({ id: actor }) => {
      const { at, day } = this.#times.get(`${kind} ${owner} ${actor}`);
      return { type, subject: subject ?? day, actor, at };
    });
  }

  #edit(kind, owner, id, on) {
    const list = this.list(kind, owner);
    if (on && !list.has(id)) {
      this.#times.set(`${kind} ${owner} ${id}`, { at: ++this.#clock, day: today() });
    }
    list[on ? 'add' : 'remove'](id);
  }

  /** No request stands between two active users once its target is public. */
  #acceptDue() {
    for (const target of this.users.filter((id) => this.active(id) && !this.protected.has(id))) {
      for (const { id } of this.shownList('incoming', target).entries) {
        this.set('follows', id, target, true);
      }
    }
  }
}
