import { gzipSync } from 'node:zlib';
import t from 'tap';
import { failsWith } from '../../harness/assert.js';
import { readEdges } from './read-file.js';

const EDGES = '1>2 30>4 9007199254740993>0';
const rows = (separator, end = '\n') => EDGES.replaceAll(' ', end).replaceAll('>', separator) + end;
const backwards = '2,1\n4,30\n0,9007199254740993\n';
const utf16 = (text) => Buffer.from(text, 'utf16le');

const SAME_EDGES = {
  commas: [rows(',')],
  tabs: [rows('\t')],
  semicolons: [rows(';')],
  bars: [rows(' | ')],
  'aligned columns': ['  1    2\n 30 \t 4\n9007199254740993 0'],
  CRLF: [rows(',', '\r\n')],
  CR: [rows(',', '\r')],
  gzip: [gzipSync(rows(','))],
  'gzip members end to end': [Buffer.concat([gzipSync('a title\n'), gzipSync(rows(','))])],
  BOM: [`\ufeffsource,target\n${rows(',')}`],
  'UTF-16': [utf16(`\ufeffSource\tTarget\r\n${rows('\t', '\r\n')}`)],
  'UTF-16BE by its name': [utf16(rows(',')).swap16(), { encoding: 'utf-16be' }],
  'a mark that overrides the name': [`\ufeff${rows(',')}`, { encoding: 'utf-16le' }],
  'a sep= line': [`sep=~\n${rows('~')}`],
  'a given separator': [rows('=>'), { separator: '=>' }],
  quotes: ['"Source","Target"\n"1","2"\n"30" , "4"\n"9007199254740993","0"'],
  'ids marked as text': ['="1",2.0\n30,004\n\'9007199254740993,0'],
  'a header the other way round': [`Followee ID,FOLLOWER_ID\n${backwards}`],
  'user and follower': [`user_id,follower_id\n${backwards}`],
  'user and following': [`userId,followingId\n${rows(',')}`],
  'a header of several words': [`Source ID  Target ID\n${rows(' ')}`],
  'a header in a comment': [
    `# "Follows, all\n# ToNodeId\tFromNodeId\n${backwards.replaceAll(',', '\t')}`,
  ],
  'a comment that only reads like a header': [`# target to source, reversed\n${rows(' ')}`],
  'a header separated unlike the rows': [`followee follower\n${backwards}`],
  'a comment that names some columns': [`# target, source\n${backwards.replaceAll('\n', ',9\n')}`],
  'a comment with an arrow': [`# source -> target\n${rows(' ', ' 9\n')}`],
  'a header with an unused column': [`target source note\n${backwards.replaceAll(',', ' ')}`],
  'a short title': [`From the archive\n${rows(',')}`],
  'titles and empty rows': [`Export,\nRows,3\n,\n\nfrom,to\n\n${rows(',', '\n,\n')}`],
  'a title and no header': [`Follows as of 2024\n\n${rows(',')}`],
  'a title over blanks': [`Follows for 2023 and 2024\n${rows(' ')}`],
  'comments among rows': ['1 2 # first\n% gone\n30 4\n#5 6\n9007199254740993 0\n// end'],
  'a Markdown fence': [`\`\`\`csv\n${rows(',')}\`\`\`\n`],
  'an exponent that has lost no digit': [rows(',').replace('30', '3.0E+01')],
  'full-width digits': [rows(',').replace('30', '３０')],
  'a repeated header': ['from,to\n1,2\n\ufefffrom,to\n30,4\n9007199254740993,0\n'],
  'a third column, which is no time': ['1,2,900\n30,4,5\n9007199254740993,0,70\n'],
  'decimal commas': ['1;2;0,5\n30;4;1,5\n9007199254740993;0;2,5\n'],
  'notes of several lines': ['note,from,to\n"a\n7,8",1,2\n#1 fan,30,4\nx"y,9007199254740993,0\n'],
  'self-loops': [`5,5\n${rows(',')}`],
  '--reverse': [backwards, { reverse: 'true' }],
  '--columns by name': [`a,b\n${backwards}`, { columns: 'B,a' }],
  '--columns by number': [`a,b\n${backwards}`, { columns: '2,1' }],
  '--skip-lines': [`2024 follows\n${rows(' ')}`, { skip_lines: '1' }],
  'a time column': ['from,to,Created At\n9007199254740993,0,7\n1,2,5\n30,4,5.0\n'],
  'a time by flag': ['30,4,9,6\n9007199254740993,0,8,7\n1,2,7,5\n', { time_column: '4' }],
  'a time switched off': [
    'from,to,ts\n1,2,3\n30,4,2\n9007199254740993,0,',
    { time_column: 'none' },
  ],
  'times with blanks in them': [
    'from to time\n30 4 2024-01-01 10:00\n1 2 2024-01-01 11:00 +0200\n9007199254740993 0 2025-01-01',
  ],
};

for (const [name, [content, query]] of Object.entries(SAME_EDGES)) {
  t.test(`reads ${name}`, async (t) => {
    t.equal(await readEdges(content, query), EDGES);
    t.equal(await readEdges(content, query, 1), EDGES, 'a byte at a time');
  });
}

t.test('mirrors on request, and where the file says it is symmetric', async (t) => {
  const matrix = (form) =>
    `%%MatrixMarket matrix coordinate pattern ${form}\n% c\n9 8 2\n2 1\n3 1\n`;
  t.equal(await readEdges(matrix('symmetric')), '2>1 1>2 3>1 1>3');
  t.equal(await readEdges(matrix('general')), '2>1 3>1');
  t.equal(await readEdges('% sym unweighted\n1 2\n'), '1>2 2>1');
  t.equal(await readEdges('% asym posweighted\n% 1 2 2\n1 2 .8\n'), '1>2');
  t.equal(await readEdges('a,b\n1,2\n', { mirror: '1' }), '1>2 2>1');
});

t.test('an undirected edge goes both ways', async (t) => {
  t.equal(await readEdges('Source,Target,Type\n1,2,Directed\n3,4,Undirected\n'), '1>2 3>4 4>3');
});

t.test('a first column that counts up is the follower before a weight or a time', async (t) => {
  for (const third of ['5', '0.25', '-30', '1700000000', '1700000000000', '2024-01-01']) {
    t.equal(await readEdges(`1,20,${third}\n2,30,${third}\n`), '1>20 2>30', third);
  }
  t.equal(await readEdges('1,20,40\n1,30,50\n2,30,60\n'), '1>20 1>30 2>30');
  t.equal(await readEdges('% asym posweighted\n1 20 40\n2 30 50\n'), '1>20 2>30');
  t.equal(await readEdges('1,20,40\n2,30,50\n', { columns: '2,3' }), '20>40 30>50');
});

t.test('reads id lists', async (t) => {
  t.equal(await readEdges('id,owner_id\n5,5\n6,5\n', { kind: 'likes' }), '5>5 5>6');
  t.equal(
    await readEdges('Top 10\nPost ID\n5\n6\n', { kind: 'list:posts', owner: '0' }),
    '0>5 0>6',
  );
});

t.test('a header alone is an import of nothing', async (t) => {
  t.equal(await readEdges('source,target\n'), '');
});

const MANY = '1,2\n'.repeat(40_000);
const UUID = '123e4567-e89b-42d3-a456-426614174000';
const REFUSED = {
  'scientific notation': ['1,2\n1.3E+18,2\n', /^line 2: .*"1.3E\+18" is in scientific/],
  'a bad first row': ['1.3E+18,1.4E+18\n1,2\n', /^line 1: .*scientific/],
  'a first row with a word': ['x7,2\n1,2\n', /^line 1: follower id "x7"/],
  'a first row with one id': ['7\n1,2\n3,4\n', /^line 1: the followed id is missing/],
  'a first row with another separator': ['7;8\n1,2\n3,4\n', /^line 1: .*"7;8"/],
  'a first row with a gap': [',8\n1,2\n', /^line 1: the follower id is missing/],
  'a spreadsheet error value': ['1,2\n#N/A,3\n', /^line 2: .*"#N\/A"/],
  'an id out of range': ['1,9223372036854775808\n', /^line 1: .*above the largest id/],
  'a negative id': ['from,to\n-1,2\n', /^line 2: .*"-1" is not an id/],
  'a thousands separator': ['1;2\n1.000;2\n', /^line 2: .*thousands/],
  'an unquoted thousands separator': ['from,to\n1,234,5\n', /^line 2: found 3 columns/],
  'an adjacency list': ['1 2\n2 3 4\n', /^line 2: found 3 columns/],
  'an unclear header': ['\na,b\n1,2\n', /^line 2: the header "a,b".*--columns/],
  'a header with one role twice': ['following_id,followee,followed\n1,2,3', /^line 1: the header/],
  'names for ids': ['alice,bob\nbob,carol\n', /^line 1: "alice,bob"/],
  'two time columns': ['from,to,date,time\n1,2,3,4\n', /^line 1: .*--time-column/],
  'an ambiguous date': ['from,to,date\n1,2,01/02/2024\n', /^line 2: .*--date-order/],
  'an open quote': ['from,to,x\n1,2,"a\nb"\n3,4,"c\n5,6,d\n', /^line 4: a quote/],
  'a stray quote that would hide rows': ['1,2,"a\n3,4,b\n5,6,"c"\n', /^line 1: a quote/],
  'a late fault': [`${MANY}"1",2\n${MANY}1,x\n`, /^line 80002: /],
  'truncated gzip': [gzipSync(MANY).subarray(0, -6), /gzip data is truncated/],
  'truncated UTF-16': [utf16('\ufeff1,2\n3,45').subarray(0, -1), /^line 2: /],
  'UTF-16 with no mark': [utf16(rows(',')), /^line 1: .*--encoding utf-16le/],
  'UTF-32': [Buffer.from('fffe000031000000', 'hex'), /is UTF-32; save it as UTF-8/],
  'bytes that are not UTF-8, after a real U+FFFD': [
    Buffer.concat([Buffer.from(`${MANY}# \ufffd\r\n1,2\r`), Buffer.from('# é\n3,4', 'latin1')]),
    /^line 40003: .*not valid utf-8.*--encoding/,
  ],
  'bytes that are not of the named encoding': [
    Buffer.from('1,2\n# \x81\n', 'latin1'),
    /^line 2: .*not valid shift_jis/,
    { encoding: 'shift_jis' },
  ],
  'an unknown encoding': ['1,2\n', /unknown encoding/, { encoding: 'base64' }],
  'a short Matrix Market file': [
    '%%MatrixMarket matrix coordinate pattern general\n3 3 2\n1 2\n',
    /^line 2: .*promises 2 entries, but 1/,
  ],
  'row ids': ['8\t510\t620\n9\t530\t620\n', /^line 1: .*counts up.*--columns 2,3/],
  'row ids before small ids and a time': ['1,1,2,2024-01-01\n2,1,3,2024-01-01\n', /counts up/],
  'row ids with gaps, of which one has moved': [
    Array.from({ length: 30 }, (_, n) => `${((n + 1) % 30) * 99},${n + 50},70\n`).join(''),
    /counts up/,
  ],
  UUIDs: [
    `from,to,date\n${`${UUID},${UUID},2024-01-01 10:00:00+00\n`.repeat(2)}`,
    /^line 2: follower id .* is not an id/,
  ],
  'UUIDs and times with blanks': [
    `from,to,date\n${UUID},${UUID},Mon Jan 01 10:00:00 2024\n`,
    /^line 2: follower id .* is not an id/,
  ],
  'a Twitter archive': ['window.YTD.follower.part0 = [\n{}]', /no table or JSON, but JavaScript/],
  'a dump by MariaDB': ['/*M!999999\\- enable the sandbox mode */\n', /SQL dump; .*mysql -B/],
  'a dump by Postgres': ['--\n-- PostgreSQL database dump\n--\n', /SQL dump/],
  'SQL statements': ['-- follows\r\nINSERT INTO f VALUES (1,2,3);', /SQL dump/],
  GraphML: ['<?xml version="1.0"?>\n<graphml/>', /no table or JSON, but XML/],
  'a workbook': ['PK\x03\x04...', /save the sheet as CSV/],
  'binary data': ['1,2\n3,4\n5,\0', /^line 3: .*NUL/],
  'an endless line': ['1'.repeat(3 << 20), /^line 1: the line is longer/],
  'an empty file': ['', /empty/],
  'an unknown column': ['a,b\n1,2\n', /no column is named "c"/, { columns: 'a,c' }],
  'two columns with --owner': ['1,2\n', /more than one column/, { kind: 'likes', owner: '1' }],
  'a kind that is nearly right': ['1,2\n', /unclear.*list:block/, { kind: 'block' }],
  'a header of follows over blocks': [
    'follower,followed\n1,2\n',
    /blocker, blocked/,
    { kind: 'blocks' },
  ],
  'a bad list name': ['1,2\n', /kind "Likes"/, { kind: 'Likes' }],
  'an unknown option': ['1,2\n', /revrese/, { revrese: '1' }],
  'a misplaced option': ['1,2\n', /--owner does not apply/, { owner: '1' }],
};

for (const [name, [content, message, query]] of Object.entries(REFUSED)) {
  t.test(`refuses ${name}`, (t) =>
    failsWith(t, readEdges(content, query), { name: 'InputError', message }),
  );
}
