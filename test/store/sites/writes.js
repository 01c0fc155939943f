// Random writes that keep a model in step. Each gives the users whose pages it changed.
import assert from 'node:assert/strict';

export const ROUTES = { follows: 'friendships', blocks: 'blocks', mutes: 'mutes/users' };

/** `send(as, route, form)` gives the final reply, marked `retried` if a 503 came before it. */
export function randomWrites({ model, users, random, send }) {
  async function write(as, route, form, status) {
    const reply = await send(as, route, form);
    // The attempt that got a 503 may have deleted the post already.
    if (reply.retried && reply.status === 404 && route.startsWith('statuses/destroy')) {
      return status === 200;
    }
    assert.equal(reply.status, status, `${route} as ${as}: ${reply.text}`);
    return status === 200 && reply.json;
  }

  const statusOn = (user, post) => (!model.active(user) ? 403 : model.shows(post) ? 200 : 404);

  const relate = (relation, chanceOn) => async (user) => {
    const other = random.pick(users.filter((id) => id !== user));
    const on = random.chance(chanceOn);
    const barred = relation === 'follows' && on && model.barred(user, other);
    const status = model.active(user, other) && !barred ? 200 : 403;
    const route = `${ROUTES[relation]}/${on ? 'create' : 'destroy'}`;
    if (!(await write(user, route, { user_id: other }, status))) return [];
    model.set(relation, user, other, on);
    return [user, other];
  };

  async function add(post, route, form) {
    const status = await write(post.author, route, form, statusOn(post.author, post));
    if (!status) return [];
    model.add({ id: status.id_str, ...post });
    return [post.author];
  }

  const publish = (author) => add({ author }, 'statuses/update', { status: 'hi' });

  function repost(author) {
    const original = random.pick([...model.posts.values()].filter((p) => !p.original).slice(-20));
    if (!original || model.barred(author, original.author)) return [];
    return add({ author, original }, `statuses/retweet/${original.id}`, {});
  }

  async function remove(author) {
    const post = random.pick(model.userTimeline(author));
    if (!post) return [];
    const status = model.active(author) && model.keeps(post) ? 200 : statusOn(author, post);
    if (!(await write(author, `statuses/destroy/${post.id}`, {}, status))) return [];
    model.remove(post.id);
    return [author];
  }

  const writes = [
    ...Array(5).fill(relate('follows', 0.8)),
    ...Array(5).fill(publish),
    ...Array(2).fill(repost),
    remove,
    relate('mutes', 0.5),
    relate('blocks', 0.3),
  ];
  return () => random.pick(writes)(random.pick(users));
}
