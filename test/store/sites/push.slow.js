import t from 'tap';
import { contains, fits } from '../../harness/assert.js';
import { follow } from '../../harness/graph.js';
import { act, post } from '../../harness/posts.js';
import { replicated, resumeReplication, stopReplication } from '../../harness/sites.js';
import { startStack, until } from '../../harness/stack.js';
import { feedOf, quiet, startSubscriber } from '../../delivery/hub/subscribers.js';
import { listen } from '../../delivery/stream/listener.js';

const { sites } = await startStack(t, { sites: 2, set: { 'hub.allowAddresses': '127.0.0.1' } });
const [first, second] = sites;

t.test('a subscription made at either site is verified once and gets each post once', async (t) => {
  const subscribers = [];
  for (const site of sites) {
    const [, self] = /^<(.+?)>; rel="self"/.exec((await site.get('/feeds/1.atom')).headers.link);
    const subscriber = await startSubscriber(t, site, self);
    t.equal((await subscriber.ask()).status, 202);
    await until(() => subscriber.gets.length > 0, 'verification');
    await quiet(first);
    subscribers.push(subscriber);
  }
  const tags = [];
  async function publish(site, tag) {
    await post(site, 1, { status: tag });
    tags.push(tag);
    for (const subscriber of subscribers) await until(() => subscriber.tags().includes(tag), tag);
  }
  await publish(first, '#one');
  await publish(second, '#two');
  await stopReplication(second);
  await publish(first, '#three');
  await resumeReplication(second);
  await publish(second, '#four');
  await replicated(second);
  for (const site of sites) await quiet(site);
  for (const subscriber of subscribers) {
    t.strictSame(subscriber.tags(), tags);
    fits(t, subscriber.gets, [{ 'hub.mode': 'subscribe' }]);
    contains(t, subscriber.posts[0].headers.link, `<${feedOf(first, 1)}>; rel="self"`);
  }
});

t.test('a stream at the second site gets the posts and deletes of both', async (t) => {
  await follow(second, 10, 11);
  const stream = await listen(t, second, 10);
  const ids = [await post(first, 11), await post(second, 11)];
  await stream.receives(ids[1]);
  await stopReplication(second);
  ids.push(await post(first, 11), await post(first, 10));
  await act(first, 11, `statuses/destroy/${ids[0]}`);
  await resumeReplication(second);
  await until(() => stream.posts.length >= ids.length && stream.deletes.length > 0, 'the rest');
  t.strictSame(stream.posts, ids);
  t.strictSame(stream.deletes, [ids[0]]);

  stream.drop();
  const missed = await post(first, 11);
  const moved = await listen(t, first, 10, { since: stream.lastId });
  await moved.receives(missed);
  t.strictSame(moved.posts, [missed], 'and it resumes at the other site');
});
