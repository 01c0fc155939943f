// Follows and unfollows for lists from `loadLists`. Each is made once, so each changes its list.
import { EMPTY_LIST, Kind } from '../../../dist/store/lists/list.js';

const FIRST_POSITION = EMPTY_LIST.next;

export class ListWrites {
  #doomed = new Set();

  constructor(stack, lists, random) {
    Object.assign(this, { stack, lists, random });
  }

  /** Requests that follow a list's owner and unfollow one by turns, `pairs` of each. */
  async take(pairs) {
    const { random, lists } = this;
    return (await this.#oldFollows(pairs)).flatMap(({ id, owner }) => [
      this.#request('create', random.id(), random.pick(lists).owner),
      this.#request('destroy', id, owner),
    ]);
  }

  /** How many entries the lists have gained and lost so far, together. */
  async committed() {
    const [{ added, size }] = await this.stack.sql(
      `SELECT SUM(next_pos - ${FIRST_POSITION}) AS added, SUM(total) AS size FROM lists
       WHERE kind = '${Kind.followers}' AND owner IN (${this.lists.map(({ owner }) => owner)})`,
    );
    const loaded = this.lists.reduce((sum, list) => sum + list.size, 0);
    return Number(added) - loaded + (Number(added) - Number(size));
  }

  #request(action, follower, owner) {
    return {
      method: 'POST',
      path: `/1.1/friendships/${action}.json`,
      headers: {
        authorization: `Bearer ${this.stack.token(follower)}`,
        'content-type': 'application/x-www-form-urlencoded',
      },
      body: `user_id=${owner}`,
    };
  }

  /** Picks entries at random depths, and gives them the side that the loader left out. */
  async #oldFollows(count) {
    const { stack, random } = this;
    const places = [];
    if (this.#doomed.size > (this.lists.length * this.lists[0].size) / 2) {
      throw new Error('the lists are running out of old entries: use fewer or shorter turns');
    }
    while (places.length < count) {
      const { owner, size } = random.pick(this.lists);
      const pos = FIRST_POSITION + random.below(size);
      const place = `(owner = ${owner} AND kind = '${Kind.followers}' AND pos = ${pos})`;
      if (!this.#doomed.has(place)) places.push(place);
      this.#doomed.add(place);
    }
    const follows = await stack.sql(`SELECT owner, id FROM entries WHERE ${places.join(' OR ')}`);
    const [kind, pos] = [Kind.friends, FIRST_POSITION];
    await stack.sql('INSERT INTO entries (owner, kind, pos, id, created_ms) VALUES ?', [
      follows.map(({ owner, id }) => [id, kind, pos, owner, 1_700_000_000_000]),
    ]);
    await stack.sql(
      'INSERT INTO lists (owner, kind, version, total, oldest_pos, newest_pos, next_pos) VALUES ?',
      [follows.map(({ id }) => [id, kind, 1, 1, pos, pos, pos + 1])],
    );
    return random.shuffled(follows);
  }
}
