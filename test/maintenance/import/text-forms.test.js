// How files are read under ids=text.
import t from 'tap';
import { FileTexts } from '../../../dist/maintenance/import/file-texts.js';
import { numberOfText } from '../../../dist/store/ids/text.js';
import { failsWith } from '../../harness/assert.js';
import { readEdges, readFields, readPosts, readReactionRows } from './read-file.js';

const A = 'f47ac10b-58cc-4372-a567-0e02b2c3d479';
const B = '550e8400-e29b-41d4-a716-446655440000';
const ONE = { kind: 'likes', owner: 'me' };

const inText = (query) => ({ ids: 'text', ...query });
const edges = (...pairs) => pairs.map((pair) => pair.map(numberOfText).join('>')).join(' ');
const chain = (...ids) => edges(...ids.slice(1).map((id, at) => [ids[at], id]));
const mine = (...ids) => edges(...ids.map((id) => ['me', id]));

const READ = {
  'a header': ['Target,Source\nbob,ada\n', chain('ada', 'bob')],
  'only a header': ['from,to\n', ''],
  'ids that would be one number': [
    'from,to\n007,7\n7,7.0\n7.0,1e3',
    chain('007', '7', '7.0', '1e3'),
  ],
  'letter case': ['from,to\nAda,ada\n', chain('Ada', 'ada')],
  'blanks, in quotes and out': ['from,to\n a , b c \n"b c" , " d "\n', chain('a', 'b c', ' d ')],
  'UUIDs with no header': [`${A},${B}\n`, chain(A, B)],
  'UUIDs in braces': [`{${A}}\t{${B}}\n`, chain(`{${A}}`, `{${B}}`)],
  'UUIDs between blanks': [`# Nodes: 2\n${A} ${B}\n`, chain(A, B)],
  'pipes in ids': ['auth0|1a,auth0|2b\nauth0|2b,x|3\n', chain('auth0|1a', 'auth0|2b', 'x|3')],
  'pipes between ids': ['from|to\nada|bob\n', chain('ada', 'bob')],
  'semicolons between ids with pipes': ['from;to\na|1;a|2\n', chain('a|1', 'a|2')],
  'ids with one prefix': ['u_101,u_102\nu_102,u_103\n', chain('u_101', 'u_102', 'u_103')],
  'names that come again': ['ada,bob\nbob,cy\ncy,ada\n', chain('ada', 'bob', 'cy', 'ada')],
  'names before a date': ['ada,bob,2024-01-01 10:00:00.123456+00\n', chain('ada', 'bob')],
  'names, as told': ['from,to\n', chain('from', 'to'), { header: 'no' }],
  'a header, as told': ['who,whom\na,b\n', chain('a', 'b'), { header: 'yes', columns: '1,2' }],
  'a header by --columns': ['who;whom\na;b\n', chain('b', 'a'), { columns: 'whom,who' }],
  'a title and comments': ['Our follows\n# by me, today\nfrom,to\na,b\n# end\n', chain('a', 'b')],
  'a title with the names in it': ['Copied from us to them\nfrom,to\na b,c\n', chain('a b', 'c')],
  'a header in a comment': ['# FromNodeId\tToNodeId\na\tb\n', chain('a', 'b')],
  'a repeated header': ['from,to\na,b\nfrom,to\nb,c\n', chain('a', 'b', 'c')],
  'marks and NULL as ids': ['from,to\n#a,"NULL"\n', chain('#a', 'NULL'), { dialect: 'csv' }],
  "COPY's text": ['from\tto\n#a\\\\b \tNULL\n', chain('#a\\b ', 'NULL'), { dialect: 'postgres' }],
  JSON: ['{"from":" a","to":7}\n{"from":"7","to":"NULL"}', chain(' a', '7', 'NULL')],
  'Matrix Market': ['%%MatrixMarket matrix coordinate\n% c\n2 2 1\n1 2\n', chain('1', '2')],
  'one column with pipes': ['auth0|12\nauth0|13\n', mine('auth0|12', 'auth0|13'), ONE],
  'one column with a header': ['Photo ID\ndavid\nb c\n', mine('david', 'b c'), ONE],
};

const HEADER = /^line 1: .* could be a header or a row of ids.*--header yes or --header no/;

const REFUSED = {
  'words that may be names': ['who,whom\nada,bob\n', HEADER],
  'the same above UUIDs': [`user1,user2\n${A},${B}\n`, HEADER, { columns: '1,2' }],
  'names with digits': [`col_001,col_002\n${A},u_1023\n`, HEADER],
  "a data frame's numbers": [`0,1\n${A},${B}\n5,6\n`, HEADER],
  'numbered names that go on': ['v1,v2\nv3,v4\n', HEADER],
  'known names that come again': ['from,to\nto,from\n', HEADER],
  'a name that ends in id': ['david\nada\n', HEADER, ONE],
  'a title and no header': [`Follows\n${A},${B}\n`, /^line 1: .*--skip-lines 1/],
  'a row above the header': ['ada,bob\nfrom,to\nc,d\n', /^line 1: .*--skip-lines 1.*--header no/],
  'a second header': [`${A},${B}\nSource,Target\n`, /^line 2: .*another header/],
  'a comment for a header': ['#a,b\nc,d\n', /^line 1: --header yes .* comment/, { header: 'yes' }],
  'a mark': ['from,to\n#ops,ada\n', /^line 2: .*could be a comment.*--dialect csv/],
  'pipes alone': ['auth0|12\nauth0|13\n', /"\|" could separate.*--separator/],
  'semicolons and commas': [`${A};${B};1,5\n`, /";" or "," could separate/],
  'three ids': [`${A},${B},${A}\n`, /^line 1: three columns.*--columns 2,3/],
  NULL: ['from,to\na,NULL\n', /^line 2: followed id "NULL" is how a database writes no value/],
  'a backslash': ['from\tto\na\\\\b\tc\n', /^line 2: .*backslash.*--dialect/],
  'a comma': ['from,to\n"a,b",c\n', /^line 2: follower id "a,b" is not an id of 1 to 128 bytes/],
  'a long id': [`from,to\na,${'é'.repeat(65)}\n`, /^line 2: followed id .* 128 bytes/],
  'an object': ['{"from":{"$oid":"5f"},"to":"b"}', /^line 1: the follower is neither a string/],
  'a bad owner': ['id\na\n', /^owner: expected an id of 1 to 128/, { ...ONE, owner: 'a,b' }],
};

t.test('what is clear is read exactly', async (t) => {
  for (const [name, [file, wanted, query]] of Object.entries(READ))
    t.equal(await readEdges(file, inText(query)).catch(String), wanted, name);
});

t.test('what is not is refused, with the way out', async (t) => {
  for (const [name, [file, message, query]] of Object.entries(REFUSED))
    await failsWith(t, readEdges(file, inText(query)), { message }, name);
});

t.test('optional ids', async (t) => {
  const file = (id) => `created_at,user_id,text,id,reply_to\n2020-01-01," a",x,007,${id}\n`;
  const idsOf = async (id, query) => {
    const [{ author, externalId, replyTo }] = (await readPosts(file(id), inText(query))).posts;
    return [author, externalId, replyTo];
  };
  const own = [' a', '007'].map(numberOfText);
  t.strictSame(await idsOf('\\N'), [...own, undefined]);
  t.strictSame(await idsOf('NULL', { dialect: 'csv' }), [...own, numberOfText('NULL')]);
  await failsWith(t, idsOf('None'), {
    message: /reply_to "None" could be an id or stand for none/,
  });

  const [a, b] = ['a', 'b'].map(numberOfText);
  t.strictSame(await readReactionRows('user_id,post_id,skein_id\na,b,\na,NULL,7', inText()), [
    `${a} ${b} like -`,
    `${a} - like 7`,
  ]);
  const lists = 'owner_id,name,member_id\na,L,b\na,M,\n';
  t.strictSame(await readFields(lists, inText({ kind: 'list-members' }), ['owner', 'member']), [
    `${a} ${b}`,
    `${a} -`,
  ]);
});

t.test('a first post is not taken for a header', async (t) => {
  const query = inText({ columns: '1,2', time_column: '3' });
  await failsWith(t, readPosts('ada,Hi,2020-01-01\n', query), { message: /posts need a header/ });
});

t.test('two ids with one hash are refused', async (t) => {
  const unstored = async (stored, ...all) => {
    const texts = new FileTexts((text) => (1n << 62n) + BigInt(text.length));
    all.forEach((text, at) => texts.add(text, at + 1));
    const found = [];
    t.teardown(() => texts.close());
    for await (const batch of texts.unstored({ rows: async () => stored })) found.push(...batch);
    return found.map(({ text }) => text);
  };
  const stored = [[String((1n << 62n) + 1n), Buffer.from('a')]];
  t.strictSame(await unstored(stored, 'a', 'bb', 'a'), ['bb']);
  await failsWith(t, unstored([], 'a', 'bb', 'c'), { message: /^line 3: .*"c".*"a" has its hash/ });
  await failsWith(t, unstored(stored, 'c'), { message: /^line 1: .*another in Skein has its/ });
});

t.test('under ids=number, the refusal of UUIDs names the setting', async (t) => {
  const message = /is not an id.*the setting ids=text/;
  for (const file of [`from,to\n${A},${B}\n`, `${A},${B}\n${B},${A}\n`, `${B}\t${A}\n`])
    await failsWith(t, readEdges(file), { message });
  t.equal(await readEdges('1,2\n3,4\n', { header: 'yes', columns: '1,2' }), '3>4');
});
