import t from 'tap';
import { failsWith, fits } from '../../harness/assert.js';
import { range, whenWarm } from '../../harness/graph.js';
import { act, post } from '../../harness/posts.js';
import { groupsOf, pageOf, protect, read, repost, tryRead } from '../../harness/social.js';
import { startStack } from '../../harness/stack.js';
import { readUserDetails } from './read-file.js';

const stack = await startStack(t, { set: { reads: 'public' } });
const load = async (kind, body) =>
  (await stack.job('/admin/import', { body, query: { kind } })).result;
const user = (user_id) => read(stack, 'service', 'users/show', { user_id });

t.test('every usual way to say that an account is private is heard', async (t) => {
  for (const [name, closed, open] of [
    ['protected', 'TRUE', 'false'],
    ['locked', 't', 'f'],
    ['isPrivate', '1', '0'],
    ['user.protected', 'True', 'False'],
    ['Private Account', 'yes', 'no'],
    ['manuallyApprovesFollowers', 'true', 'false'],
    ['is_public', '0', '1'],
    ['profile_visibility', 'followers', 'public'],
    ['account_type', 'private', 'business'],
  ]) {
    const rows = [closed, open].map((value, id) => ({ id, username: `u${id}`, [name]: value }));
    const csv = [Object.keys(rows[0]), ...rows.map(Object.values)].join('\n');
    for (const [content, query] of [[csv], [csv, { columns: '1,2' }], [JSON.stringify(rows)]]) {
      const said = (await readUserDetails(content, query)).map(([, isProtected]) => isProtected);
      t.strictSame(said, [true, false], name);
    }
  }
  t.strictSame(await readUserDetails('id,login,protected,locked\n1,a,0,1\n'), [
    [1, true, undefined],
  ]);
  t.strictSame(await readUserDetails('1,a,A,1,x\n'), [[1, undefined, undefined]]);
  t.strictSame(await readUserDetails('1,y,[]\n', { columns: '1,,,2,3' }), [[1, true, '[]']]);
});

t.test('a bad flag or bad data is refused', async (t) => {
  for (const [column, cell, message] of [
    ['locked', 'WAHR', /^line 2: "WAHR" in "locked" does not say/],
    ['data', 'avatar.png', /^line 2: the data .* is not valid JSON/],
    ['data', '1'.repeat(1025), /^line 2: the data is larger than 1024 bytes/],
  ]) {
    await failsWith(t, readUserDetails(`id,login,${column}\n1,a,${cell}\n`), { message });
  }
});

t.test('users are protected by the end of the job, whether named or not', async (t) => {
  await act(stack, 1, 'account/update_profile', { screen_name: 'ada' });
  const id = await post(stack, 1);
  await repost(stack, 5, id);
  await whenWarm(stack, '/1.1/followers/ids.json?user_id=1');
  const file =
    'id,username,locked,data\n1,ada,t,\n2,bob,t,"{""a"":1}"\n3,,t,\n4,,f,\n6,eve,f,null\n';
  fits(t, await load('users', file), { rows: 5, added: 4, existing: 0, unnamed: 1, protected: 3 });
  t.strictSame(await stack.sql('SELECT * FROM owed_privacy'), []);
  fits(t, await user(5), { statuses_count: 0 });
  for (const user_id of [1, 2, 3])
    t.strictSame(await tryRead(stack, undefined, 'followers/ids', { user_id }), [403, 179]);
  fits(t, await user(2), { screen_name: 'bob', protected: true, data: { a: 1 } });
  fits(t, await user(6), { protected: false });
  fits(t, await load('users', file), { added: 0, existing: 4, protected: 0 });

  fits(t, await load('users', 'id,username\n2,bob\n3,cy\n'), { added: 1, existing: 1 });
  const input = 'id,username,protected,data\n2,bob,false,[]\n';
  fits(t, await stack.cli(['import', '-', '--kind', 'users'], { input }), {
    stdout: /1 kept protected, though public in the file/,
  });
  fits(t, await user(2), { protected: true, data: { a: 1 } });
  fits(t, await user(3), { screen_name: 'cy', protected: true });
});

t.test('many users are protected and named in pieces', async (t) => {
  const rows = range(1000, 2300).map((id) => `${id},user${id},${id % 10 > 0}`);
  fits(t, await load('users', ['id,login,private', ...rows].join('\n')), {
    added: 2300,
    protected: 2070,
  });
  fits(t, await user(3299), { screen_name: 'user3299', protected: true });
});

t.test("a protected account's reposts are kept, hidden until it goes public", async (t) => {
  await protect(stack, 10);
  const header = 'user_id,time,external_id,repost_of\n';
  fits(
    t,
    await load(
      'posts',
      `${header}10,2020-01-01,100,\n12,2020-01-02,,100\n11,2020-01-03,,100\n12,2020-01-04,120,`,
    ),
    { added: 4 },
  );
  fits(t, await load('posts', `${header}13,2020-01-05,,100`), { added: 1 });
  const own = async (user_id) =>
    (await pageOf(stack, 10, 'statuses/user_timeline/ids', { user_id })).length;
  t.strictSame([await own(11), await own(13), (await user(11)).statuses_count], [0, 0, 0]);
  const reposters = await pageOf(stack, 10, 'statuses/retweeters/ids', { external_id: 100 });
  t.strictSame(reposters, ['13', '11', '12'], 'the reposters are in order of time');
  await protect(stack, 10, false);
  t.strictSame([await own(11), await own(13), (await user(11)).statuses_count], [1, 1, 1]);
});

t.test('an imported follow ends its request, and shows the mentions that it opens', async (t) => {
  await act(stack, 21, 'account/update_profile', { screen_name: 'fan' });
  await protect(stack, 20);
  await post(stack, 20, { status: 'hello @fan' });
  for (const as of [22, 23]) await act(stack, as, 'friendships/create', { user_id: 20 });
  t.strictSame(await pageOf(stack, 20, 'friendships/incoming'), ['23', '22']);
  t.strictSame(await groupsOf(stack, 20), [['follow_request', 2, [23, 22]]]);
  t.strictSame(await groupsOf(stack, 21), []);

  fits(t, await load('follows', '21,20\n22,20\n23,24\n'), { added: 3 });
  t.strictSame(await pageOf(stack, 20, 'followers/ids'), ['22', '21']);
  t.strictSame(await pageOf(stack, 20, 'friendships/incoming'), ['23']);
  t.strictSame(await pageOf(stack, 22, 'friendships/outgoing'), []);
  t.strictSame(await groupsOf(stack, 20), [['follow_request', 1, [23]]]);
  fits(t, await groupsOf(stack, 21), [[/^mention/, 1, [20]]]);
});

t.test('only follows of protected accounts are facts, and no entry has too many', async (t) => {
  const factsIn = async (body) => {
    const [{ seq }] = await stack.sql('SELECT seq FROM log_head');
    await load('follows', body);
    const entries = await stack.sql('SELECT body FROM change_log WHERE seq > ?', [seq]);
    return entries.flatMap((entry) => JSON.parse(entry.body).imported?.length ?? []);
  };
  t.strictSame(await factsIn('30,31\n'), []);
  const pairs = range(0, 13_000).map(
    (n) => `${5000 + (n % 130)},${1001 + 10 * Math.floor(n / 130)}`,
  );
  const sizes = await factsIn(pairs.join('\n'));
  t.equal(
    sizes.reduce((sum, size) => sum + size),
    13_000,
  );
  t.ok(Math.max(...sizes) <= 10_000);
});
