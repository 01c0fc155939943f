const pair = (a, b) => `${a}>${b}`;

/** Follows, blocks, mutes and posts as plain sets, and the timelines that follow from them. */
export class World {
  follows = new Set();
  blocks = new Set();
  mutes = new Set();
  /** By id: {id, author, external, isReply, parent, original}. */
  posts = new Map();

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

  add(post) {
    this.posts.set(post.id, post);
  }

  remove(id) {
    for (const post of this.posts.values()) {
      if (post.id === id || post.original?.id === id) this.posts.delete(post.id);
    }
  }

  userTimeline = (user) => this.#newestFirst(({ author }) => author === user);

  home = (reader) =>
    this.#newestFirst(
      ({ author, original }) =>
        (author === reader || this.follows.has(pair(reader, author))) &&
        !this.hides(reader, author) &&
        !(original && this.hides(reader, original.author)),
    );

  #newestFirst(belongs) {
    return [...this.posts.values()]
      .filter(belongs)
      .sort((a, b) => (BigInt(a.id) < BigInt(b.id) ? 1 : -1));
  }
}

export const idsOf = (posts) => posts.map(({ id }) => id);
