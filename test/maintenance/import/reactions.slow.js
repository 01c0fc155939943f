import t from 'tap';
import { failsWith, fits } from '../../harness/assert.js';
import { allIds, range } from '../../harness/graph.js';
import { act, post } from '../../harness/posts.js';
import { groupsOf, like, pageOf, protect, read, repost } from '../../harness/social.js';
import { startStack, until } from '../../harness/stack.js';
import { adminText } from '../export/admin-text.js';
import { readReactionRows } from './read-file.js';

const stack = await startStack(t, { set: { 'reactions.kinds': 'wow' } });
const query = { kind: 'post-reactions' };
const job = (body) => stack.job('/admin/import', { body, query });
const load = async (body) => (await job(body)).result;
const reactors = (id, kind) => pageOf(stack, 'service', 'statuses/favoriters/ids', { id, kind });
const diff = (input, ...flags) =>
  stack.cli(['import', '-', '--diff', '--kind', query.kind, ...flags], { input });

t.test('the forms of a file', async (t) => {
  for (const [content, options] of [
    ['7,501\n8,501,wow\n'],
    ['7 501 like 9\n8 501 wow 10\n', { time_column: '4' }],
    ['id,post_id,user_id,reaction\n1,501,7,\n2,501,8,Wow\n'],
    ['Likes\n\nAccount ID;Status ID;Type;Liked At\n8;501;wow;14.02.2024\n7;501;like;13.02.2024\n'],
    ['user\tid\tkind\n7\t501\tNULL\n8\t501\twow\n'],
    ['{"user_id":7,"external_id":"501"}\n{"user_id":8,"external_id":501,"kind":"wow"}'],
    ['a,b,c\nlike,501,7\nwow,501,8\n', { columns: 'c,b,a' }],
  ]) {
    t.strictSame(
      await readReactionRows(content, options),
      ['7 501 like -', '8 501 wow -'],
      content,
    );
  }
  const mixed = 'user_id\texternal_id\tskein_id\n7\t\\N\t9\n8\t0\tNULL\n';
  t.strictSame(await readReactionRows(mixed), ['7 - like 9', '8 0 like -']);
  t.strictSame(await readReactionRows('7,9\n', { columns: '1,,,2' }), ['7 - like 9']);
  t.strictSame(await readReactionRows('7,9,1707825600\n', { time_column: '3' }), ['7 9 like -']);

  const times = range(0, 40).map((n) => [n, 100 + n, 1e9 + ((n * 7) % 5)]);
  t.strictSame(
    await readReactionRows(['user,post,time', ...times].join('\n')),
    times.toSorted((a, b) => a[2] - b[2]).map(([user, id]) => `${user} ${id} like -`),
    'by time, and then by row',
  );
});

t.test('an unclear file is refused, with the cause', async (t) => {
  for (const [content, message] of [
    ['id,user_id,article\n1,7,501\n', /does not make clear.*--columns USER,EXTERNAL_ID/],
    ['user_id,id,likeable_id\n7,1,501\n', /does not make clear/],
    ['user_id,post_id\n7,501\n8,\n', /^line 3: the post is missing/],
    ['user_id,post_id\n7,1.3E+18\n', /^line 2: .*scientific notation/],
    ['1,7,501\n2,8,501\n', /^line 1: kind "501".*--columns/],
  ]) {
    await failsWith(t, readReactionRows(content), { message });
  }
});

t.test('rows are added in order, to originals, or else counted', async (t) => {
  const id = await post(stack, 1, { external_id: 100 });
  const shared = await repost(stack, 2, id);
  const gone = await post(stack, 1);
  await act(stack, 1, `statuses/destroy/${gone}`);
  await post(stack, 9, { external_id: 900 });
  await stack.job('/admin/users/9/suspend');
  await act(stack, 1, 'blocks/create', { user_id: 7 });
  await act(stack, 8, 'blocks/create', { user_id: 1 });
  await like(stack, 6, id);
  await protect(stack, 1);
  const told = await groupsOf(stack, 1);
  t.strictSame(await reactors(id), ['6']);

  const file = [
    'user_id,external_id,skein_id,kind',
    ...['5,100,,', `3,,${shared},like`, `4,,${id},`, '3,100,,wow'],
    ...['6,100,,', '5,100,,', '7,100,,', '8,100,,', '9,100,,', '3,900,,', '3,404,,', `3,,${gone},`],
  ].join('\n');
  const refused = await job(`${file}\n2,100,,love`);
  t.match(refused.error, /line 14: kind "love" is not in .*\(like, wow\).*Nothing was written/);
  t.strictSame(await reactors(id), ['6']);

  const skipped = { rows: 12, blocked: 2, withheld: 2, missing_posts: 2 };
  fits(t, await load(file), { ...skipped, added: 4, existing: 2 });
  fits(t, await load(file), { ...skipped, added: 0, existing: 6 });
  t.strictSame(await reactors(id), ['4', '3', '5', '6']);
  fits(t, await read(stack, 1, 'statuses/show', { id }), {
    favorite_count: 4,
    reactions: { wow: 1 },
  });
  t.strictSame(await groupsOf(stack, 1), told, 'and nobody is told');

  await stack.job('/admin/users/4/suspend');
  fits(t, await diff(`user_id,post_id,skein_id\n5,100,\n3,,${shared}\n2,100,\n3,404,\n9,100,\n`), {
    code: 2,
    stdout:
      `missing 3 404 like -\nmissing 2 100 like ${id}\nextra 6 100 like ${id}\nextra 3 100 wow ${id}\n` +
      'Compared post-reactions: 2 the same, 2 missing, 2 extra, 1 skipped for a suspended or erased user.\n',
  });
  const exported = await adminText(stack, '/admin/export', { query });
  t.strictSame(
    exported.split('\n').map((line) => line.split(',', 3).join()),
    ['user_id,external_id,kind', '6,100,like', '5,100,like', '3,100,like', '3,100,wow', ''],
  );
  fits(t, await diff(exported, '--json'), { code: 0, stdout: /"same":4/ });
});

t.test(
  "a post that is deleted while the import waits for the log's lock gets nothing",
  async (t) => {
    const id = await post(stack, 20, { external_id: 200 });
    const holder = await stack.sqlConnection();
    await holder.query('BEGIN');
    await holder.query('SELECT * FROM log_head FOR UPDATE');
    const loading = load('21,200\n');
    const locked = `SELECT 1 FROM lists WHERE owner = ${id} AND kind = 'Llike'`;
    const peeker = await stack.sqlConnection();
    await until(async () => {
      await peeker.query('SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED');
      return (await peeker.query(locked))[0].length > 0;
    }, 'the import to lock its lists');
    await holder.query(`UPDATE posts SET deleted = 1 WHERE id = ${id}`);
    await holder.query('COMMIT');
    for (const connection of [holder, peeker]) connection.release();
    fits(t, await loading, { added: 0, missing_posts: 1 });
  },
);

t.test('many reactions and many posts go in and out in pieces', async (t) => {
  const posts = range(0, 900).map((n) => `30,2020-01-01,${3000 + n}`);
  const body = ['user_id,time,external_id', ...posts].join('\n');
  await stack.job('/admin/import', { body, query: { kind: 'posts' } });
  const users = range(0, 2500).map((n) => 10_000 + ((n * 7919) % 2500));
  const rows = [
    ...users.map((user) => `${user},3000,like`),
    ...range(1, 899).flatMap((n) => [`31,${3000 + n},like`, `31,${3000 + n},wow`]),
  ];
  fits(t, await load(rows.join('\n')), { added: rows.length });
  const page = { as: 'service', query: { external_id: 3000 } };
  const likers = await allIds(stack, '/1.1/statuses/favoriters/ids.json', page);
  t.strictSame(likers.map(Number), users.toReversed());
  const lines = (await adminText(stack, '/admin/export', { query })).split('\n');
  t.strictSame(
    lines.map((line) => line.split(',', 3).join()).filter((line) => /,3\d{3},/.test(line)),
    rows,
  );
  fits(t, await diff(lines.join('\n')), { code: 0 });
});
