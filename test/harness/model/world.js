const pair = (a, b) => `${a}>${b}`;

/** Every choice of a home's options. */
export const HOME_OPTIONS = [
  {},
  { replies: 'followed' },
  { collapse: true },
  { replies: 'followed', collapse: true },
];

/** Follows, blocks, mutes and posts as plain sets, and the timelines that follow from them. */
export class World {
  follows = new Set();
  blocks = new Set();
  mutes = new Set();
  /** Follows of channels. */
  joins = new Set();
  protected = new Set();
  /** By id: {id, author, external, parent, original, channels, channelsOnly, closedIn}. */
  posts = new Map();

  active = () => true;
  shows = () => true;
  isMember = (user, channel) => this.joins.has(pair(user, channel));
  isIn = (channel, { author, channels = [], closedIn }) =>
    channels.includes(channel) && (closedIn !== undefined || !this.protected.has(author));

  barred = (a, b) => this.blocks.has(pair(a, b)) || this.blocks.has(pair(b, a));
  hides = (reader, user) => this.barred(reader, user) || this.mutes.has(pair(reader, user));
  mayAnswer = (user, { author, original }) =>
    !this.barred(user, author) && !(original && this.barred(user, original.author));

  /** `relation` is 'follows', 'blocks' or 'mutes'. */
  set(relation, source, target, on) {
    this[relation][on ? 'add' : 'delete'](pair(source, target));
    if (relation !== 'blocks' || !on) return;
    this.follows.delete(pair(source, target));
    this.follows.delete(pair(target, source));
    const between = [pair(source, target), pair(target, source)];
    for (const { id, author, original } of this.posts.values()) {
      if (original && between.includes(pair(author, original.author))) this.posts.delete(id);
    }
  }

  join(user, channel, on) {
    this.joins[on ? 'add' : 'delete'](pair(user, channel));
  }

  add(post) {
    this.posts.set(post.id, post);
    if (post.backdated)
      this.posts = new Map([...this.posts].sort(([a], [b]) => Number(BigInt(a) - BigInt(b))));
  }

  remove(id) {
    for (const post of this.posts.values()) {
      if (post.id === id || post.original?.id === id) this.posts.delete(post.id);
    }
  }

  postsBy = (user) => this.newestFirst(({ author }) => author === user);

  userTimeline = (user) => this.postsBy(user).filter(({ channelsOnly }) => !channelsOnly);

  /** Whether the reader hides none of those whom the post is by, repeats or answers. */
  hears = (reader, post) =>
    ![post, post.original, post.parent].some((one) => one && this.hides(reader, one.author));

  home(reader, { replies, collapse } = {}) {
    const isNear = (user) =>
      user === reader || (this.active(user) && this.follows.has(pair(reader, user)));
    const comes = (post) =>
      (!post.channelsOnly && isNear(post.author)) ||
      post.channels?.some((name) => this.isMember(reader, name) && this.isIn(name, post));
    const isWanted = ({ author, parent }) =>
      replies !== 'followed' || !parent || parent.author === author || isNear(parent.author);
    const all = this.newestFirst(
      (post) => comes(post) && this.shows(post) && this.hears(reader, post) && isWanted(post),
    );
    const oldest = new Map(all.map((post) => [(post.original ?? post).id, post]));
    return collapse ? all.filter((post) => oldest.get((post.original ?? post).id) === post) : all;
  }

  newestFirst(belongs) {
    return [...this.posts.values()]
      .filter(belongs)
      .sort((a, b) => (BigInt(a.id) < BigInt(b.id) ? 1 : -1));
  }
}

export const idsOf = (posts) => posts.map(({ id }) => id);
