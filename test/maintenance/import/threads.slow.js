import t from 'tap';
import { fits } from '../../harness/assert.js';
import { range } from '../../harness/graph.js';
import { act, timelinePages } from '../../harness/posts.js';
import { read } from '../../harness/social.js';
import { startStack } from '../../harness/stack.js';

const stack = await startStack(t);
const DAY = Date.UTC(2020, 0, 1);

async function load(...posts) {
  const body = posts.map((post) => JSON.stringify(post)).join('\n');
  return (await stack.job('/admin/import', { body, query: { kind: 'posts' } })).result;
}
const row = (external_id, reply_to, second = external_id, user_id = 1) => {
  return { user_id, external_id, reply_to, text: String(external_id), time: DAY + second * 1000 };
};
const show = (external_id) => read(stack, 1, 'statuses/show', { external_id });
const texts = async (route, external_id) =>
  (await read(stack, 1, `statuses/${route}`, { external_id })).map(({ text }) => Number(text));
const thread = (external_id) => texts('conversation', external_id);

t.test('replies join their threads, in any order', async (t) => {
  await load(row(3, 2, 1), row(2, 1, 1), row(1, null, 1));
  await load(row(4, 3), row(5, 4));
  t.strictSame(await thread(4), [5, 4, 1, 2, 3]);
  fits(t, await show(3), { conversation_id_str: (await show(1)).id_str, reply_count: 1 });
});

t.test('a ring has its lowest id as root, and a post that answers itself is one', async (t) => {
  await load(row(10, 12), row(11, 10), row(12, 11), row(13, 12));
  t.strictSame(await thread(12), [13, 12, 11, 10]);
  const skein_id = String(BigInt(DAY + 20_000) << 20n);
  await load({ ...row(20), skein_id, reply_to_skein_id: skein_id }, row(21, 20));
  t.strictSame(await thread(21), [21, 20]);
});

t.test('a late link brings the whole thread along, hidden replies too', async (t) => {
  const orphans = [row(32, 31), row(33, 32), row(34, 33, 34, 7), row(36, 35), row(37, 36)];
  fits(t, await load(...orphans), { missing_parents: 2 });
  t.strictSame(await thread(33), [34, 33, 32]);
  await stack.job('/admin/users/7/suspend');
  await load(row(30), row(31, 30), row(35, 33));
  fits(t, await load(...orphans), { added: 0, linked_replies: 2 });
  t.strictSame(await thread(33), [37, 36, 35, 33, 32, 31, 30]);
  t.strictSame(await texts('replies', 31), [32]);
  fits(t, await show(31), { reply_count: 1 });
  fits(t, await show(37), { conversation_id_str: (await show(30)).id_str });
  await stack.job('/admin/users/7/restore');
  await act(stack, 1, 'statuses/destroy', { external_id: 32 });
  t.strictSame(await thread(34), [37, 36, 35, 34, 33, 31, 30]);
  fits(t, await show(31), { reply_count: 0 });
});

t.test('a late link makes no ring', async (t) => {
  await load(row(40, null, 40), row(41, null, 40), row(42, 41, 40));
  fits(t, await load(row(40, 42, 40), row(41, 40, 40)), { linked_replies: 1 });
  fits(t, await show(41), { in_reply_to_status_id_str: null });
  t.strictSame(await thread(40), [42, 41, 40]);
});

t.test('a post that an export left in its thread is linked within it', async (t) => {
  const idOf = (second, n = 0n) => String((BigInt(DAY + second * 1000) << 20n) + n);
  const inThread = (n, parent) => ({
    ...row(50 + n, parent, 50),
    skein_id: idOf(50, BigInt(n)),
    conversation_skein_id: n === 0 ? null : idOf(50),
  });
  fits(t, await load(inThread(0), inThread(2, 51), inThread(3, 52)), { missing_parents: 1 });
  t.strictSame(await thread(53), [53, 52, 50]);
  t.equal((await load(inThread(2, 53))).linked_replies, undefined, 'but not below itself');
  fits(t, await load(inThread(1, 50), inThread(2, 51)), { added: 1, linked_replies: 1 });
  t.strictSame([await thread(53), await texts('replies', 51)], [[53, 52, 51, 50], [52]]);
});

t.test('a long thread moves in pieces', async (t) => {
  await load(row(1001, 1000), ...range(1002, 1998).map((id) => row(id, id - 1)));
  await show(2999);
  fits(t, await load(row(1000), row(1001, 1000)), { linked_replies: 1 });
  const query = { external_id: 2999, count: 200 };
  const pages = await timelinePages(stack, '/1.1/statuses/conversation/ids.json', 1, query);
  t.equal(pages.flatMap(({ ids }) => ids).length, 2000);
  fits(t, await show(2999), { conversation_id_str: (await show(1000)).id_str });
});
