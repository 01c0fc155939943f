import t from 'tap';
import { now, pageAfter } from '../../delivery/changes/reading.js';
import { fits } from '../../harness/assert.js';
import { follow, followersOf, whenWarm } from '../../harness/graph.js';
import { act, HOME, homeOf, post, USER_TIMELINE } from '../../harness/posts.js';
import { delayReplication, settled } from '../../harness/sites.js';
import { startStack, until } from '../../harness/stack.js';

const [first, second] = (await startStack(t, { sites: 2 })).sites;
// Long enough that a read which did not wait for the replica would show it.
delayReplication(second, 100);

for (const [name, here, there, author] of [
  ['first', first, second, 10],
  ['second', second, first, 20],
]) {
  t.test(`a write at the ${name} site is read there at once, and the other follows`, async (t) => {
    const reader = author + 1;
    const reads = {
      followers: ['/1.1/followers/ids.json', { query: { user_id: author, stringify_ids: true } }],
      posts: [USER_TIMELINE, { query: { user_id: author } }],
      home: [HOME, { as: reader }],
    };
    async function warmPages(site) {
      const pages = {};
      for (const [page, request] of Object.entries(reads)) {
        pages[page] = (await whenWarm(site, ...request)).json.ids;
      }
      return pages;
    }
    for (const site of [here, there]) await warmPages(site);

    await follow(here, reader, author);
    t.strictSame(await followersOf(here, author), [`${reader}`]);
    const id = await post(here, author);
    t.strictSame((await here.get(...reads.posts)).json.ids, [id]);

    for (const site of [here, there]) {
      // A home that is built from SQL can show the post before the other pages do.
      await settled(site);
      await until(async () => (await homeOf(site, reader)).includes(id), 'the post to arrive');
      t.strictSame(await warmPages(site), { followers: [`${reader}`], posts: [id], home: [id] });
    }
  });
}

t.test('a position of the change feed holds at a site that has yet to get it', async (t) => {
  await follow(first, 41, 40);
  const waiting = pageAfter(second, await now(first), { wait: 30 });
  await follow(first, 42, 40);
  const { changes, next } = await waiting;
  fits(t, changes, [{ type: 'follow', user_id: '42' }]);
  t.strictSame(await followersOf(second, 40), ['42', '41'], 'and its reads show the change');
  t.equal(next, await now(first));
});

t.test('a post that is still on its way to a site can be deleted there', async (t) => {
  const id = await post(first, 30);
  await act(second, 30, `statuses/destroy/${id}`);
  fits(t, await second.get(`/1.1/statuses/show/${id}.json`), { status: 404 });
});
