import t from 'tap';
import { fits } from '../../harness/assert.js';
import { followersOf, friendsOf } from '../../harness/graph.js';
import { startStack } from '../../harness/stack.js';

const stack = await startStack(t);
const load = async (body, kind) =>
  (await stack.job('/admin/import', { body, query: { kind } })).result;

await load('user_id,text,time,id\n2,old,2020-01-01,50\n', 'posts');
await stack.job('/admin/users/2/suspend');
await stack.job('/admin/users/3/erase');

const POSTS = 'user_id,text,time,repost_of\n1,a,2021-01-01,\n2,b,2021-01-01,\n4,,2021-01-01,50\n';

t.test('rows that name a suspended or erased user are skipped and counted', async (t) => {
  const counts = { added: 1, existing: 0, withheld: 2 };
  fits(t, await load('1,2\n3,1\n1,4\n', 'follows'), counts);
  fits(t, await load('5,2\n3,5\n5,6\n', 'blocks'), counts);
  fits(t, await load('5,2\n3,5\n5,6\n', 'mutes'), counts);
  fits(t, await load('1,ada\n2,bob\n3,cy\n', 'users'), counts);
  fits(t, await load(POSTS, 'posts'), counts);
  t.strictSame(await friendsOf(stack, 1), ['4']);
  t.strictSame(await stack.sql('SELECT id FROM users'), [{ id: '1' }]);
  fits(t, await load('2,3\n', 'list:likes'), { added: 1 }, "an id list's ids are not users");
});

t.test('the command says so, and a diff does not call them missing', async (t) => {
  const input = '1,2\n1,4\n';
  const remark = /1 skipped for a suspended or erased user/;
  fits(t, await stack.cli(['import', '-'], { input }), { stdout: remark });
  fits(t, await stack.cli(['import', '-', '--diff'], { input }), { code: 0, stdout: remark });
});

t.test('after a restoration the same files add them', async (t) => {
  await stack.job('/admin/users/2/restore');
  t.strictSame(await followersOf(stack, 2), []);
  fits(t, await load('1,2\n', 'follows'), { added: 1 });
  fits(t, await load(POSTS, 'posts'), { added: 2, existing: 1 });
});
