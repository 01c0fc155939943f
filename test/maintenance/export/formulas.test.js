import { parse } from 'csv-parse/sync';
import t from 'tap';
import { writeSheet } from '../../../dist/maintenance/export/formats.js';
import { seededRandom } from '../../harness/stack.js';
import { readPosts, readUserRows } from '../import/read-file.js';

const random = seededRandom(9);
const PIECES = [...'=+-@\t\r\n\0 \'",;\\#＝a\u00a0\ufeff\ufffd', 'NULL', '\\N', '\r\n'];
const TEXTS = [
  ...PIECES,
  '=HYPERLINK("https://example.com")',
  "'=1+1",
  "'tis",
  ...Array.from({ length: 3000 }, () =>
    Array.from({ length: 4 }, () => random.pick(PIECES)).join(''),
  ),
];

async function csvOf(header, rows) {
  let csv = '';
  await writeSheet({ header, holdsText: true, batches: [rows] }, 'csv', (text) => (csv += text));
  return csv;
}

const posts = await csvOf(
  ['created_at', 'user_id', 'text', 'data'],
  TEXTS.map((text) => ['2020-01-01', '1', text, '-1']),
);
const users = await csvOf(
  ['id', 'screen_name', 'name'],
  TEXTS.map((text, id) => [id, id % 2 ? '-a' : 'NULL', text]),
);

t.test('no cell starts like a formula', async (t) => {
  const cells = [posts, users].flatMap((csv) => parse(csv, { record_delimiter: '\n' }).flat());
  t.strictSame(
    cells.filter((cell) => /^\s*[=+\-@\t\r]/.test(cell)),
    [],
  );
});

t.test('an import brings back the very same text', async (t) => {
  const found = (await readPosts(posts, {}, 1000)).posts;
  t.strictSame(
    found.map(({ text, data }) => [text, data]),
    TEXTS.map((text) => [text, '-1']),
  );
  const { rows } = await readUserRows(users, {}, 1000);
  t.strictSame(
    rows,
    TEXTS.map((text, id) => [id, id % 2 ? '-a' : 'NULL', text]),
  );
});

t.test('the apostrophe comes off a file that a spreadsheet has saved again', async (t) => {
  const file = "Id;Screen Name;Name;Skein Escaped\r\n1;ada;'=1;1\r\n";
  t.strictSame((await readUserRows(file)).rows, [[1, 'ada', '=1']]);
});

t.test("an apostrophe in any other file is the author's", async (t) => {
  t.strictSame((await readUserRows(`id,screen_name,name\n1,ada,"'-'"\n`)).rows, [
    [1, 'ada', "'-'"],
  ]);
  t.equal((await readPosts(`user_id,time,text\n1,1,"'=1"\n`)).posts[0].text, "'=1");
});
