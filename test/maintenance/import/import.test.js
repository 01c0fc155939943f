import { writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import iconv from 'iconv-lite';
import t from 'tap';
import { fits } from '../../harness/assert.js';
import { scratchDirectory } from '../../harness/scratch.js';
import { startStack, until } from '../../harness/stack.js';

const stack = await startStack(t);

async function load(input, ...flags) {
  const { code, stdout, stderr } = await stack.cli(['import', '-', '--json', ...flags], { input });
  if (code !== 0) throw new Error(stderr);
  return JSON.parse(stdout);
}

const job = (body, query) => stack.job('/admin/import', { body, query });
const page = (list, id) => stack.get(`/1.1/${list}/ids.json?user_id=${id}&stringify_ids=true`);
const ids = async (list, id) => (await page(list, id)).json.ids.join(' ');
const user = async (query) => (await stack.get('/1.1/users/show.json', { query })).json;

t.test('later rows are newer, and a second run adds nothing', async (t) => {
  const file = join(scratchDirectory(), 'follows.csv.gz');
  writeFileSync(file, gzipSync('Target,Source\n1,50\n1,10\n1,1\n1,9007199254740993\n1,50\n2,50\n'));
  const first = await stack.cli(['import', file]);
  fits(t, first, { code: 0, stdout: /4 added, 1 already there, 1 self-loops skipped/ });
  t.match(first.stdout, /follower in column 2 \("Source"\)/);
  const second = await stack.cli(['import', file, '--json']);
  fits(t, JSON.parse(second.stdout), { rows: 6, added: 0, existing: 5, self_loops: 1 });
  t.equal(await ids('followers', 1), '9007199254740993 10 50');
  t.equal(await ids('friends', 50), '2 1');
});

t.test('a warm page shows the import, in order of time, above what was there', async (t) => {
  await stack.post('/1.1/friendships/create.json', { as: 7, form: { user_id: 100 } });
  await until(async () => (await page('followers', 100)).headers['x-skein-cache'] !== 'miss');
  await load('from,to,time\n8,100,2001-01-02\n7,100,2001-01-03\n9,100,2001-01-01\n');
  t.equal(await ids('followers', 100), '8 9 7');
  const [row] = await stack.sql('SELECT created_ms FROM entries WHERE owner = 100 AND id = 8');
  t.equal(Number(row.created_ms), Date.UTC(2001, 0, 2));
});

t.test('a bad last row writes nothing', async (t) => {
  const input = `${Array.from({ length: 30_000 }, (_, i) => `${i},200\n`).join('')}1.3E+18,200\n`;
  const { code, stderr } = await stack.cli(['import', '-'], { input });
  t.equal(code, 1);
  t.match(stderr, /line 30001: .*scientific.*Nothing was written/);
  t.equal(await ids('followers', 200), '');
});

t.test('an upload that breaks off is not imported', async (t) => {
  const upload = request(`${stack.adminUrl}/admin/import`, {
    method: 'POST',
    headers: { authorization: `Bearer ${stack.adminToken}` },
  }).on('error', () => {});
  await new Promise((resolve) => upload.write('1,300\n', resolve));
  await stack.admin.get('/readyz');
  upload.destroy();
  // Imports run in turn, so this one ends after any that the broken upload started.
  await job('2,300\n');
  t.equal(await ids('followers', 300), '2');
});

t.test('the route checks its token and options before it takes the file', async (t) => {
  const post = (options) => stack.admin.post('/admin/import', { body: '1,2\n', ...options });
  t.equal((await post({ token: 'wrong' })).status, 401);
  fits(t, await post({ query: { kind: 'post' } }), { status: 400, text: /kind post is unclear/ });
  const asCurl = await post({ headers: { 'content-type': 'application/x-www-form-urlencoded' } });
  t.equal(asCurl.status, 202);
  await until(async () => (await ids('friends', 1)) === '2');
});

t.test('id lists', async (t) => {
  await load('owner,id\n5,5\n5,3\n', '--kind', 'list:posts');
  fits(t, await load('9\n3\n', '--kind', 'list:posts', '--owner', '5'), { added: 1, existing: 1 });
  const { json } = await stack.get('/1.1/idlists/posts/ids.json?owner_id=5', { as: 'service' });
  t.strictSame(json.ids, [9, 3, 5]);
});

t.test('users', async (t) => {
  const query = { kind: 'users' };
  const file = 'Name;Screen Name;ID\n"Müller; Zoë €";@Zoë;1\n;bob;2\n;BOB;2\n';
  const legacy = iconv.encode(file, 'windows-1252');
  fits(t, await job(legacy, query), { state: 'failed', error: /line 2: .*--encoding/ });
  fits(t, await load(legacy, '--kind', 'users', '--encoding', 'windows-1252'), {
    rows: 3,
    added: 2,
    existing: 1,
  });
  fits(t, await user({ screen_name: 'ZOË' }), { id: 1, screen_name: 'Zoë', name: 'Müller; Zoë €' });
  fits(t, (await job(file, query)).result, { added: 0, existing: 3, kept_names: 0 });
  fits(t, (await job('2,robert\n', query)).result, { added: 0, kept_names: 1 });

  const cyrillic = iconv.encode('3,ivan,Иван\n', 'windows-1251');
  const refusals = [
    ['3,carol\n4,Bob\n', /line 2: screen name "Bob" is taken by id 2/],
    ['3,carol\n4,CAROL\n', /line 2: .* taken by id 3 on line 1/],
    ['3,carol\n3,dave\n', /line 2: id 3 has another screen name on line 1/],
    ['3,carol\n4,d.e\n', /line 2: screen name "d.e" is not/],
    [cyrillic, /line 1: .*--encoding/],
  ];
  for (const [body, error] of refusals) fits(t, await job(body, query), { state: 'failed', error });
  fits(t, (await job(cyrillic, { ...query, encoding: 'cp1251' })).result, { added: 1 });
  fits(t, await user({ user_id: 3 }), { screen_name: 'ivan', name: 'Иван' });
});

t.test('the summary names the columns that were not read, and counts skipped rows', async (t) => {
  const print = async (input, kind) =>
    (await stack.cli(['import', '-', '--kind', kind], { input })).stdout;
  const posts = 'uid,time,text,lang,visibility\n70,1,a,en,direct\n70,1,b,en,public\n';
  t.match(
    await print(posts, 'posts'),
    /Read 2 rows.*\nNot read: "lang"\.\n.*1 added, 0 already there, 1 skipped as private/,
  );
  t.match(await print('{"uid":70,"time":2,"text":"c","geo":1}', 'posts'), /Not read: "geo"\./);
  t.match(await print('70,71,0.5\n', 'follows'), /Not read: column 3\./);
  t.match(await print('id,login,email\n70,,a\n', 'users'), /"email"\.\n.*1 skipped for having no/);
});

t.test('one clear date settles the order of day and month for the file', async (t) => {
  const follows = (...days) =>
    `from,to,date\n${days.map((day, n) => `${81 + n},80,${day}\n`).join('')}`;
  for (const days of [['01/02/2024'], ['01/02/2024', '13/01/2024', '01/13/2024']]) {
    fits(t, await job(follows(...days)), { error: /^line 2: .*--date-order.*Nothing was written/ });
  }
  await job(follows('01/02/2024', '13/01/2024'));
  t.equal(await ids('followers', 80), '81 82');
  await job('uid,text,date,id\n80,a,01/02/2024,80\n80,b,01/13/2024,81\n', { kind: 'posts' });
  const { json } = await stack.get('/1.1/statuses/show.json?external_id=80');
  t.equal(Date.parse(json.created_at), Date.UTC(2024, 0, 2));
});

t.test('a server that forbids LOAD DATA LOCAL takes the same rows', async (t) => {
  await stack.sql('SET GLOBAL local_infile = 0');
  const followers = Array.from({ length: 3000 }, (_, i) => 10_000 + i);
  fits(t, (await job(followers.map((id) => `${id} 400\n`).join(''))).result, { added: 3000 });
  t.equal(await ids('followers', 400), followers.reverse().join(' '));
});

t.test('users may share a line, as in a JSON array with no breaks', async (t) => {
  const users = [7001, 7002].map((id) => ({ id, screen_name: `inline${id}` }));
  fits(t, await load(JSON.stringify(users), '--kind', 'users'), { rows: 2, added: 2 });
  t.equal((await user({ user_id: 7002 })).screen_name, 'inline7002');
});
