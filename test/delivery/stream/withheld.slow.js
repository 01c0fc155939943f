import t from 'tap';
import { change } from '../../maintenance/accounts/actions.js';
import { addFollowers, follow, succeeded } from '../../harness/graph.js';
import { act, HOME, pauseQueue, post, resumeQueue } from '../../harness/posts.js';
import { startStack, until } from '../../harness/stack.js';
import { listen } from './listener.js';

const stack = await startStack(t, { set: { 'timeline.pullAbove': 3 } });
const destroy = (author, id) => act(stack, author, `statuses/destroy/${id}`);

/** A post of the reader's own marks the end of what was due. */
async function deletesOf(stream, reader) {
  await stream.receives(await post(stack, reader));
  return stream.deletes;
}

const deletesSince = async (t, reader, since) =>
  deletesOf(await listen(t, stack, reader, { since }), reader);

t.test("a page's posts above its poll_since_id get their deletes", async (t) => {
  await addFollowers(stack, 2, [1, 3, 4, 5, 6]);
  await post(stack, 2);
  await pauseQueue(stack);
  const [own, pulled] = [await post(stack, 1), await post(stack, 2)];
  const page = succeeded(await stack.get(HOME, { as: 1 })).json;
  t.strictSame(page.ids.slice(0, 2), [pulled, own]);
  t.ok(BigInt(page.poll_since_id) < BigInt(own));
  await resumeQueue(stack);
  await destroy(1, own);
  await destroy(2, pulled);
  t.strictSame(await deletesSince(t, 1, page.poll_since_id), [own, pulled]);
});

for (const [index, action] of ['suspend', 'erase'].entries()) {
  const [author, reader, muter, stranger] = [1, 2, 3, 4].map((n) => 100 * (index + 1) + n);

  t.test(`a delete before "${action}" reaches a resuming follower, and nobody else`, async (t) => {
    await addFollowers(stack, author, [reader, muter]);
    await act(stack, muter, 'mutes/users/create', { user_id: author });
    const [deleted, kept] = [await post(stack, author), await post(stack, author)];
    await destroy(author, deleted);
    await change(stack, action, author);
    t.strictSame(await deletesSince(t, reader, kept), [deleted]);
    t.strictSame(await deletesSince(t, muter, kept), []);
    t.strictSame(await deletesSince(t, stranger, kept), []);
  });

  t.test(`"${action}" while the queue is paused ends a stream, and loses no delete`, async (t) => {
    const held = author + 50;
    await follow(stack, reader, held);
    const id = await post(stack, held);
    const [own, follower, other] = await Promise.all(
      [held, reader, stranger].map((user) => listen(t, stack, user)),
    );
    await pauseQueue(stack);
    await destroy(held, id);
    await change(stack, action, held);
    await until(() => own.closed, 'its stream to end');
    await resumeQueue(stack);
    t.strictSame(await deletesOf(follower, reader), [id]);
    t.strictSame(await deletesOf(other, stranger), []);
  });
}

t.test('who followed an erased account is forgotten with the log', async (t) => {
  const remembered = async () => (await stack.sql('SELECT * FROM erased_follows')).length;
  t.equal(await remembered(), 2);
  await stack.sql('UPDATE change_log SET created_ms = 0');
  await until(async () => (await remembered()) === 0, 'pruning');
});
