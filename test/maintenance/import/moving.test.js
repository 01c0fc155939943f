// Follows docs/app/import.md, with an application that never stops changing until the last step.
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { fits } from '../../harness/assert.js';
import { followersOf, friendsOf, range, succeeded } from '../../harness/graph.js';
import { act, drained, timelinePages, HOME } from '../../harness/posts.js';
import { seededRandom, startStack } from '../../harness/stack.js';

const stack = await startStack(t);
const random = seededRandom(11);
const USERS = range(1, 15).map(String);

class Application {
  /** Both oldest first. */
  follows = new Map();
  posts = new Map();
  changes = [];
  #clock = Date.UTC(2020, 0);

  step() {
    const [source_id, target_id] = [random.pick(USERS), random.pick(USERS)];
    const created_at = new Date((this.#clock += 1000)).toISOString();
    if (source_id !== target_id) this.#toggle({ source_id, target_id, created_at });
    else if (this.posts.size > 0 && random.chance(0.3)) this.#unpost();
    else this.#post({ user_id: source_id, external_id: String(this.#clock), created_at });
  }

  #toggle(follow) {
    const key = `${follow.source_id},${follow.target_id}`;
    const action = this.follows.delete(key) ? 'destroy' : 'create';
    if (action === 'create') this.follows.set(key, follow);
    this.changes.push({ type: 'follow', row: { action, ...follow } });
  }

  #post(row) {
    this.posts.set(row.external_id, row);
    this.changes.push({ type: 'post', row });
  }

  #unpost() {
    const row = random.pick([...this.posts.values()]);
    this.posts.delete(row.external_id);
    this.changes.push({ type: 'delete', row });
  }

  dump(table) {
    const rows = [...this[table].values()];
    return [Object.keys(rows[0]), ...rows.map(Object.values)].join('\n');
  }
}

const send = async (route, json) =>
  succeeded(await stack.post(`/1.1/${route}/batch.json`, { as: 'service', json }));

/** Sends the run of like changes that starts at `place`, and gives the next place. */
async function replay(changes, place) {
  const { type, row } = changes[place];
  if (type === 'delete') {
    await act(stack, row.user_id, 'statuses/destroy', { external_id: row.external_id });
    return place + 1;
  }
  const ahead = changes.slice(place, place + 1000);
  const end = ahead.findIndex((change) => change.type !== type);
  const rows = ahead.slice(0, end === -1 ? undefined : end).map((change) => change.row);
  const batch = () =>
    type === 'post' ? send('statuses', { posts: rows }) : send('friendships', { changes: rows });
  await batch();
  // As after a lost answer.
  if (type === 'post' || rows.length === 1) await batch();
  return place + rows.length;
}

const app = new Application();
const load = (input, ...flags) => stack.cli(['import', '-', ...flags], { input });

t.test('an application moves over while it runs', async (t) => {
  for (let step = 0; step < 1000; step++) app.step();
  let running = true;
  const traffic = (async () => {
    for (; running; await sleep(15)) app.step();
  })();
  t.teardown(() => (running = false));

  const [follows, posts, start] = [app.dump('follows'), app.dump('posts'), app.changes.length];
  fits(t, await load(follows), { code: 0 });
  fits(t, await load(posts, '--kind', 'posts'), { code: 0 });
  fits(t, await load(app.dump('follows'), '--diff'), { code: 2 }, 'it has changed meanwhile');

  let place = start;
  for (const goal = app.changes.length + 50; place < goal; await sleep(1)) {
    if (place < app.changes.length) place = await replay(app.changes, place);
  }
  running = false;
  await traffic;
  while (place < app.changes.length) place = await replay(app.changes, place);
  fits(t, await load(app.dump('follows'), '--diff'), { code: 0, stdout: /0 missing, 0 extra/ });

  await drained(stack);
  const newestFirst = (table) => [...app[table].values()].reverse();
  const ends = (near, user, far) =>
    newestFirst('follows').flatMap((follow) => (follow[near] === user ? follow[far] : []));
  for (const user of USERS) {
    const friends = ends('source_id', user, 'target_id');
    t.strictSame(await friendsOf(stack, user), friends);
    t.strictSame(await followersOf(stack, user), ends('target_id', user, 'source_id'));
    t.strictSame(
      (await timelinePages(stack, HOME, user)).flatMap((page) => page.external_ids ?? []),
      newestFirst('posts')
        .filter(({ user_id }) => [user, ...friends].includes(user_id))
        .map(({ external_id }) => external_id),
    );
  }
});
