import t from 'tap';
import { failsWith } from '../../harness/assert.js';
import { readPosts } from './read-file.js';

async function read(content, query = {}, step = undefined) {
  const { posts } = await readPosts(content, query, step);
  return posts.map((post) => [post.author, post.text, post.time / 1e6, post.externalId, post.data]);
}

const TEXT = '"Quoted", {braced}\n# ünï \\ ';
const EXPECTED = [[2n ** 53n + 1n, TEXT, 1_600_000_000, 7n, '{"n":9007199254740993}']];
const REST = `"text":${JSON.stringify(TEXT)},"time":1600000000,"data":{"n":9007199254740993}`;
const OBJECT = `{"user_id":9007199254740993,"id":7,${REST}}`;
const CELLS = [
  '9007199254740993',
  `"${TEXT.replaceAll('"', '""')}"`,
  '2020-09-13 12:26:40',
  '7',
  '"{""n"":9007199254740993}"',
];

const forms = {
  'JSON Lines': [`\n${OBJECT}\r\n\n`],
  'an array over several lines': [`[\n ${OBJECT.replace(',"id"', ',\n "id"')}\n]`],
  'a nested user, and a rounded id': [
    `{"user":{"id":9007199254740992,"id_str":"9007199254740993"},"id":8,"id_str":"7",${REST}}`,
  ],
  'JSON under a title': [`Posts\n${OBJECT}`, { skip_lines: '1' }],
  CSV: [`user_id,status,created_at,external_id,data\n${CELLS.join()}`],
  'CSV from a spreadsheet': [
    `\ufeffPosts;\r\n\r\nAuthor;Body;Date;ID;Data\r\n${CELLS.join(';')}\r\n;;`,
  ],
  'JSON with comments': [`// an export\n# {of posts}\n${OBJECT} // the first\n`],
  'CSV in a fence, with missing links': [
    `\`\`\`csv\nuid,text,time,id,data,reply_to,repost_of\n${CELLS.join()},NA,NaN\n\`\`\`\n`,
  ],
  'other names': [`a,b,c,d,e\n${CELLS.join()}`, { columns: 'a,b,d,5', time_column: 'c' }],
};

for (const [name, [content, query]] of Object.entries(forms)) {
  t.test(name, async (t) => {
    for (const step of [1, 65536]) t.strictSame(await read(content, query, step), EXPECTED);
  });
}

t.test('U+FFFD is a character like any other', async (t) => {
  t.equal((await read('user_id,time,text\n1,1,a\ufffd'))[0][1], 'a\ufffd');
});

const HEADER = 'user_id,text,time,data\n';
const refusals = {
  'no header': ['1,hi,2020-01-01\n', /line 1: posts need a header/],
  'no time': ['{"user_id":1,"text":"hi"}', /line 1: found no time/],
  'the future': [`${HEADER}1,"a\nb",2020-01-01\n1,hi,2190-01-01\n`, /line 4: .*future/],
  'before 1970': [`${HEADER}1,hi,1969-12-31\n`, /line 2: .*1970/],
  "a spreadsheet's day number": [`${HEADER}1,hi,45321.5\n`, /line 2: .*unclear/],
  'no text': [`${HEADER}1,,2020-01-01\n`, /line 2: .*no text/],
  'text in an unknown column': ['id,user_id,time,caption\n1,1,1,hi\n', /"caption" is not read/],
  'text under an unknown key': ['{"id":1,"user_id":1,"time":1,"caption":"hi"}', /"caption" is not/],
  'JSON under a title': [`My export\n${OBJECT}`, /line 1: expected a JSON object.*--skip-lines/],
  'JSON that is not UTF-8': [
    Buffer.from('\n{"user_id":1,"time":1,"text":"né"}', 'latin1'),
    /^line 2: .*--encoding/,
  ],
  'an archive of tweets': ['window.YTD.tweets.part0 = [{"tweet":{}}]', /no table or JSON.*export/],
  'a long text': [`${HEADER}1,${'x'.repeat(5001)},2020-01-01\n`, /line 2: .*5000/],
  'bad data': [`${HEADER}1,hi,2020-01-01,{x}\n`, /line 2: .*not valid JSON/],
  'an open quote': [`${HEADER}1,"hi,2020-01-01\n1,ho,2020-01-01\n`, /line 2: .*not valid CSV/],
  'a cut object': [`${OBJECT}\n{"user_id":1\n${OBJECT}`, /line 2: .*not closed/],
  'NaN in JSON': ['{"user_id":NaN}', /line 1: .*not valid JSON.*"NaN}"/],
  'a cut array': [`[${OBJECT},`, /array is not closed/],
  'a stray line': [`${OBJECT}\nnull\n`, /line 2: expected a JSON object/],
  'a rounded id': ['{"user_id":1.3e18,"text":"hi","time":1}', /line 1: .*scientific/],
};

for (const [name, [content, message]] of Object.entries(refusals)) {
  t.test(`refuses ${name}`, (t) => failsWith(t, read(content), { name: 'InputError', message }));
}
