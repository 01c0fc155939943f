import t from 'tap';
import { failsWith } from '../../harness/assert.js';
import { readPosts, readUserRows } from './read-file.js';

const file = (...texts) =>
  `id\tbody\tuser_id\tcreated_at\n${texts.map((text, id) => `${id}\t${text}\t5\t2023-04-05 06:07:08\n`).join('')}`;
const textsOf = async (content, dialect) =>
  (await readPosts(content, dialect && { dialect }, 7)).posts.map(({ text }) => text);
const unclear = (line) => ({ name: 'InputError', message: RegExp(`^line ${line}: .*--dialect`) });

t.test('a text that the dialects read differently is refused', async (t) => {
  for (const text of ['up\\ndown', 'a\\\\b', 'NULL', '\\N', '"Dune"', '"open', '"Dune" again']) {
    await failsWith(t, textsOf(file('plain', text, 'plain')), unclear(3));
  }
  await failsWith(t, textsOf(file('"""doc"""', 'say "hi"')), unclear(2));
  await failsWith(t, readUserRows('id\tlogin\tname\n1\tada\t"Ace"\n'), unclear(2));
  await failsWith(t, readUserRows('1\tada\tAda\n2\tbob\t\\\\o/\n'), unclear(2));
  await failsWith(t, readUserRows('1\tada\t"Ace\n2\tbob\tBob\n'), unclear(1));
});

t.test('--dialect says which', async (t) => {
  const content = file('up\\ndown', 'NULL', '\\N', '"Dune"', 'C:\\\\new\\t');
  t.strictSame(await textsOf(content, 'mysql'), ['up\ndown', '', '', '"Dune"', 'C:\\new\t']);
  t.strictSame(await textsOf(content, 'postgres'), ['up\ndown', 'NULL', '', '"Dune"', 'C:\\new\t']);
  t.strictSame(await textsOf(content, 'csv'), ['up\\ndown', 'NULL', '\\N', 'Dune', 'C:\\\\new\\t']);
});

t.test('MySQL leaves a CR bare, and INTO OUTFILE a line break and a tab too', async (t) => {
  const texts = await textsOf(file('a\r\\nb', 'c\\\nd\\\te', ' f\\\\'), 'mysql');
  t.strictSame(texts, ['a\r\nb', 'c\nd\te', ' f\\']);
  t.strictSame(await textsOf(file('a\\nb').replaceAll('\n', '\r\n'), 'mysql'), ['a\nb']);
  await failsWith(t, textsOf(`${file('a')}1\tb\\`, 'mysql'), { message: /^line 3: .*backslash/ });
});

t.test('no flag is needed where the file leaves no doubt', async (t) => {
  t.strictSame(await textsOf(file('"say ""hi"""', '"a, b"')), ['say "hi"', 'a, b']);
  t.strictSame(await textsOf(file('say "hi"', 'ho')), ['say "hi"', 'ho']);
  t.strictSame(await textsOf(file('"Dune"', '"up\ndown"')), ['Dune', 'up\ndown']);
  t.strictSame(await textsOf(file('C:\\new', 'C:\\work')), ['C:\\new', 'C:\\work']);
  t.strictSame(await textsOf(file('"Dune"').replace('user_id', '"user_id"')), ['Dune']);
});

t.test("a database's null is no name", async (t) => {
  const content = 'id\tlogin\tname\n1\tada\tNULL\n2\tNULL\tNULL\n3\t\\N\tCy\n';
  const expected = { rows: [[1, 'ada', null]], skipped: { unnamed: 2 } };
  t.strictSame(await readUserRows(content), expected);
  t.strictSame(await readUserRows(content, { dialect: 'mysql' }), expected);
  t.strictSame(await readUserRows(content.replaceAll('\t', ',')), expected);
  t.strictSame((await readUserRows('2,NULL\n', { dialect: 'csv' })).rows, [[2, 'NULL', null]]);
  t.strictSame((await readUserRows('1\tada\t"Ace\n', { dialect: 'postgres' })).rows, [
    [1, 'ada', '"Ace'],
  ]);
});
