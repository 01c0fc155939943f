import { ModelList } from './list.js';
import { World } from './world.js';

const LISTS = { follows: 'friends', blocks: 'blocks', mutes: 'mutes' };

/**
 * A world with ordered lists and account states. Nothing is moved or removed for a suspension or
 * an erasure: what is shown is filtered when it is asked for.
 */
export class Community extends World {
  #lists = new Map();
  #states = new Map();

  state = (user) => this.#states.get(user) ?? 'active';
  active = (...users) => users.every((user) => this.state(user) === 'active');
  shows = ({ author, original }) => this.active(author, original?.author ?? author);

  /** What is kept can be undone or deleted, shown or not. */
  keeps = ({ id, author, original }) =>
    this.posts.has(id) && ![author, original?.author].some((user) => this.state(user) === 'erased');

  /** A block or a mute holds until the erasure. */
  hides = (reader, user) =>
    this.state(user) !== 'erased' &&
    (this.barred(reader, user) || this.list('mutes', reader).has(user));

  setState(user, state) {
    this.#states.set(user, state);
  }

  set(relation, source, target, on) {
    super.set(relation, source, target, on);
    const edit = on ? 'add' : 'remove';
    this.list(LISTS[relation], source)[edit](target);
    if (relation === 'follows') this.list('followers', target)[edit](source);
    if (relation !== 'blocks' || !on) return;
    this.set('follows', source, target, false);
    this.set('follows', target, source, false);
  }

  join(user, channel, on) {
    super.join(user, channel, on);
    this.list('members', channel)[on ? 'add' : 'remove'](user);
    this.list('channels', user)[on ? 'add' : 'remove'](channel);
  }

  /** Of a list of users, such as 'followers' or 'mutes'. */
  shownList(kind, owner) {
    const shown = new ModelList();
    shown.entries = this.list(kind, owner).entries.filter(({ id }) => this.active(id));
    return shown;
  }

  shownTimelines(user) {
    const mentions = [...this.posts.values()]
      .filter(
        ({ mention, author, parent }) =>
          mention === user || (parent?.author === user && author !== user),
      )
      .filter(({ author }) => !this.hides(user, author))
      .reverse();
    return {
      home: this.home(user),
      user: this.userTimeline(user).filter(this.shows),
      mentions: mentions.filter(this.shows),
    };
  }

  list(kind, owner) {
    const name = `${kind} ${owner}`;
    if (!this.#lists.has(name)) this.#lists.set(name, new ModelList());
    return this.#lists.get(name);
  }
}
