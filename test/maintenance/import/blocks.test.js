import t from 'tap';
import { fits } from '../../harness/assert.js';
import { startStack } from '../../harness/stack.js';

const stack = await startStack(t);

const load = async (body, kind) =>
  (await stack.job('/admin/import', { body, query: { kind } })).result;
const ids = async (list, id) =>
  (await stack.get(`/1.1/${list}/ids.json?user_id=${id}`, { as: id })).json.ids;

t.test('a block ends the follows both ways, and later imports skip them', async (t) => {
  const follows = '1,2\n2,1\n1,3\n';
  fits(t, await load(follows, 'follows'), { added: 3, blocked: 0 });
  t.strictSame(await ids('friends', 1), [3, 2]);

  const blocks = 'blocked_id,blocker_id\n2,1\n4,1\n1,1\n2,1\n';
  fits(t, await load(blocks, 'blocks'), { kind: 'blocks', added: 2, existing: 1, self_loops: 1 });
  fits(t, await load(blocks, 'blocks'), { added: 0, existing: 3 });
  t.strictSame(await ids('blocks', 1), [4, 2]);
  t.strictSame(await ids('friends', 1), [3]);
  t.strictSame(await ids('followers', 1), []);

  const { stdout } = await stack.cli(['import', '-'], { input: `${follows}2,3\n` });
  t.match(stdout, /1 added, 1 already there, 0 self-loops skipped, 2 skipped for a block/);
  t.strictSame(await ids('friends', 2), [3]);
  t.strictSame(await ids('followers', 2), []);
});

t.test('mutes go by their time, and take posts out of a home that was read', async (t) => {
  const home = async () => (await stack.get('/1.1/statuses/home_timeline.json', { as: 10 })).json;
  await load('10,11\n', 'follows');
  await load('user_id,text,time\n11,loud,2020-01-01\n', 'posts');
  fits(t, await home(), [{ text: 'loud' }]);
  const mutes = 'user_id;muted_id;muted_at\n10;11;2021-01-02\n10;12;2021-01-01\n';
  fits(t, await load(mutes, 'mutes'), { added: 2 });
  t.strictSame(await ids('mutes/users', 10), [11, 12]);
  t.strictSame(await home(), []);
  t.strictSame(await ids('friends', 10), [11]);
});
