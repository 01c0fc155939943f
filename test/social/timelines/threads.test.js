import t from 'tap';
import { fits } from '../../harness/assert.js';
import { follow, fromModule, whenWarm } from '../../harness/graph.js';
import { act, drained, post } from '../../harness/posts.js';
import { idsOf, like, pageOf, protect, read, tryAct, tryRead } from '../../harness/social.js';
import { startStack } from '../../harness/stack.js';

const stack = await startStack(t, {
  set: { reads: 'public', writes: 'token', 'timeline.window': 8 },
});

const reply = (as, id, status = 'hi') => post(stack, as, { in_reply_to_status_id: id, status });

/** The same from both of a timeline's routes. */
async function ids(t, as, route, query) {
  const page = await pageOf(stack, as, `${route}/ids`, query);
  t.strictSame(idsOf(await read(stack, as, route, query)), page);
  return page;
}

t.test('a conversation stays whole when a post in it is deleted', async (t) => {
  const root = await post(stack, 1);
  const middle = await reply(2, root);
  const [leaf, sibling] = [await reply(3, middle), await reply(4, root)];
  const thread = (id, more) => ids(t, 9, 'statuses/conversation', { id, ...more });
  for (const id of [root, leaf]) t.strictSame(await thread(id), [sibling, leaf, middle, root]);
  t.strictSame(await thread(root, { count: 2, max_id: middle }), [middle, root]);
  t.strictSame(await thread(root, { count: 2, min_id: 0 }), [middle, root]);
  t.strictSame(await thread(root, { since_id: leaf }), [sibling]);
  t.strictSame(await ids(t, 9, 'statuses/replies', { id: root }), [sibling, middle]);

  await act(stack, 2, 'statuses/destroy', { id: middle });
  const late = await reply(5, leaf);
  t.strictSame(await thread(leaf), [late, sibling, leaf, root]);
  fits(t, await read(stack, 9, 'statuses/lookup', { id: [root, leaf, late].join() }), [
    { conversation_id_str: root, reply_count: 1 },
    { conversation_id_str: root, reply_count: 1 },
    { conversation_id_str: root, reply_count: 0 },
  ]);
  await act(stack, 1, 'statuses/destroy', { id: root });
  for (const id of [root, late]) t.strictSame(await thread(id), [late, sibling, leaf]);
  t.strictSame(await tryRead(stack, 9, 'statuses/conversation', { id: middle }), [404, 144]);
});

t.test('a thread leaves out what its viewer may not see, and is still full', async (t) => {
  await follow(stack, 14, 12);
  await protect(stack, 12);
  await act(stack, 13, 'blocks/create', { user_id: 14 });
  const root = await post(stack, 10);
  const [open, closed, blocking] = [
    await reply(11, root),
    await reply(12, root),
    await reply(13, root),
  ];
  const newest = (as) => ids(t, as, 'statuses/conversation', { id: root, count: 2 });
  t.strictSame(await newest(undefined), [blocking, open]);
  t.strictSame(await newest(14), [closed, open]);
  t.strictSame(await newest('service'), [blocking, closed]);
  fits(t, await read(stack, 15, 'statuses/show', { id: root }), { reply_count: 3 });
  t.strictSame(await tryRead(stack, 15, 'statuses/replies', { id: closed }), [403, 179]);
  const answer = { status: 'hi', in_reply_to_status_id: closed };
  t.strictSame(await tryAct(stack, 15, 'statuses/update', answer), [403, 179]);
  t.strictSame(await tryAct(stack, 14, 'statuses/update', answer), [200]);
  t.strictSame(await ids(t, 10, 'statuses/mentions_timeline'), [blocking, open]);

  await protect(stack, 10);
  t.strictSame(await ids(t, 15, 'statuses/conversation', { id: open, min_id: 0, count: 1 }), [
    open,
  ]);
});

t.test('min_id gives the entries just above it, on every timeline', async (t) => {
  await follow(stack, 20, 21);
  const root = await post(stack, 20);
  const all = [];
  for (let made = 0; made < 20; made++) all.unshift(await reply(21, root));
  for (const id of all) await like(stack, 20, id);
  await drained(stack);
  const timelines = {
    'statuses/home_timeline': {},
    'statuses/user_timeline': { user_id: 21 },
    'statuses/mentions_timeline': {},
    'statuses/replies': { id: root },
    'statuses/conversation': { id: root },
    'favorites/list': {},
  };
  for (const [route, query] of Object.entries(timelines)) {
    const page = (more) => ids(t, 20, route, { ...query, count: 3, ...more });
    for (const at of [0, 2, 5, 9, 19]) {
      t.strictSame(await page({ min_id: all[at] }), all.slice(Math.max(at - 3, 0), at), route);
    }
    t.strictSame(await page({ min_id: all[9], max_id: all[8] }), [all[8]]);
    t.strictSame(await page({ min_id: all[9], since_id: all[6] }), all.slice(3, 6));
  }
  for (const type of ['home', 'user']) {
    const path = `/1.1/statuses/${type}_timeline/ids.json`;
    const options = { as: type === 'home' ? 20 : 21, query: { min_id: all[5], count: 3 } };
    const warm = await whenWarm(stack, path, options);
    t.ok(fromModule(warm));
    t.strictSame(warm.json, { ids: all.slice(2, 5), next_max_id: null, poll_since_id: all[2] });
    t.equal((await stack.direct.get(path, options)).text, warm.text);
  }
});
