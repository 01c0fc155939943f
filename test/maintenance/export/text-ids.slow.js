// Under ids=text, every kind goes in and out of files, and through a snapshot.
import { readFileSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import t from 'tap';
import { contains, fits } from '../../harness/assert.js';
import { read } from '../../harness/social.js';
import { startStack } from '../../harness/stack.js';

const SETTINGS = { set: { ids: 'text' } };
const [source, copy, restored] = await Promise.all([1, 2, 3].map(() => startStack(t, SETTINGS)));

const IDS = [
  ...['007', '7', 'Ada', 'ada', ' ada', 'ada ', ' ', 'auth0|12ab', 'a;b', 'a"b', '"a"', 'a\\b'],
  ...['=1+1', "'=1+1", '@a', '-', '+1', "'a", '#a', '# a', '%a', '//a', '```', '{"a":1}', '＝1'],
  ...['NULL', '\\N', 'None', 'NaN', 'id', 'user_id', '1.3E+18', '\u00a0a', '🧶', 'é'.repeat(64)],
];
const next = (at, step = 1) => IDS[(at + step) % IDS.length];
const time = (at) => new Date(Date.UTC(2020, 0, 1, 0, at)).toISOString();

const ROWS = {
  users: (id, at) => ({ id, screen_name: `user_${at}` }),
  follows: (id, at) => ({ follower_id: id, followed_id: next(at) }),
  blocks: (id, at) => ({ blocker_id: id, blocked_id: next(at, 9) }),
  'list:saved': (id, at) => ({ owner_id: id, id: next(at) }),
  posts: (id, at) => ({
    created_at: time(at),
    user_id: id,
    external_id: next(at, 2),
    reply_to: at % 3 === 1 ? next(at) : null,
    repost_of: at % 3 === 2 ? next(at) : null,
    text: at % 3 === 2 ? '' : 'Hello @user_3',
  }),
  'post-reactions': (id, at) => ({ user_id: id, external_id: next(at - (at % 3), 2) }),
  'channel-follows': (id) => ({ user_id: id, channel: 'club:1' }),
  'list-members': (id, at) => ({ owner_id: id, name: 'Friends', member_id: next(at) }),
};

const jsonLines = (rows) => rows.map((row) => JSON.stringify(row)).join('\n');
const load = (stack, body, query) => stack.job('/admin/import', { body, query });
const exported = async (stack, kind, format) =>
  (await stack.admin.get('/admin/export', { query: kind && { kind, format } })).text;
const linesOf = (text) => text.trimEnd().split('\n').map(JSON.parse);
const countTexts = async (stack) => (await stack.sql('SELECT id FROM text_ids')).length;

for (const [kind, rowOf] of Object.entries(ROWS)) {
  t.test(kind, async (t) => {
    const rows = IDS.map(rowOf);
    const done = { error: null, result: { added: rows.length } };
    fits(t, await load(source, jsonLines(rows), { kind }), done);
    const json = await exported(source, kind, 'jsonl');
    const asGiven = (row) => JSON.stringify(row, Object.keys(rows[0]));
    t.strictSame(linesOf(json).map(asGiven).sort(), rows.map(asGiven).sort());

    const csv = await exported(source, kind, 'csv');
    const formulas = parse(csv)
      .flat()
      .filter((cell) => /^\s*[=+\-@＝]/.test(cell));
    t.strictSame(formulas, []);
    fits(t, await load(copy, csv, { kind }), done);
    t.equal(await exported(copy, kind, 'jsonl'), json);
  });
}

t.test('JSON Lines come back too', async (t) => {
  const job = await load(copy, await exported(source, 'posts', 'jsonl'), { kind: 'posts' });
  fits(t, job, { error: null, result: { added: 0, existing: IDS.length } });
});

t.test('the API knows them by the same texts', async (t) => {
  fits(t, await read(copy, 'ada', 'friends/ids'), { ids: [' ada'] });
  const [mention] = await read(copy, 'ada', 'statuses/mentions_timeline', { count: 1 });
  fits(t, mention, { user: { id: IDS.at(-1) }, external_id: '7' });
  await load(copy, 'id\nnew item\n', { kind: 'saved', owner: 'new|owner' });
  contains(t, await exported(copy, 'list:saved', 'csv'), '"new|owner","new item"');
});

t.test('a comparison names texts, and stores none', async (t) => {
  const before = await countTexts(source);
  const diff = async (body, query) =>
    linesOf((await source.admin.post('/admin/import/diff', { body, query })).text);
  for (const kind of ['follows', 'post-reactions']) {
    const summary = { same: IDS.length, missing: 0, extra: 0 };
    fits(t, await diff(await exported(source, kind, 'csv'), { kind }), [{ summary }]);
  }
  const [like] = await diff('user_id,post_id\nnobody,nothing\n', { kind: 'post-reactions' });
  t.strictSame(like, { missing: ['nobody', 'nothing', 'like', null] });
  const flags = ['--diff', '--kind', 'saved', '--owner', 'ada'];
  fits(t, await source.cli(['import', '-', ...flags], { input: 'id\nunseen\n' }), {
    code: 2,
    stdout: /^missing ada unseen\nextra ada " ada"\n/,
  });
  t.equal(await countTexts(source), before);
});

t.test('so does a refusal', async (t) => {
  const before = await countTexts(source);
  const posts = 'created_at,user_id,id\n2020-01-01,new,';
  for (const [kind, body, cause] of [
    ['users', 'id,username\nnew,user_0\n', 'is taken by id "007".'],
    ['users', 'id,username\nnew,one\nnew,two\n', 'id "new" has another screen name on line 2'],
    ['posts', `${posts}Ada\n`, 'belongs to a post of user "007".'],
    ['posts', `${posts}p1\n2020-01-02,new,p1\n`, 'external id "p1" is another'],
    ['channel-follows', 'user_id,channel,closed\nnew,club:1,t\n', 'Nothing was written'],
  ]) {
    contains(t, (await load(source, body, { kind })).error, cause);
  }
  t.equal(await countTexts(source), before);
});

t.test('a snapshot tells its sort, and restores over stray texts', async (t) => {
  const snapshot = await exported(source);
  fits(t, linesOf(snapshot)[0], { ids: 'text' });
  const older = readFileSync(new URL('format-1-schema-6.jsonl', import.meta.url));
  const refusal = /setting ids as "number", and here it is "text".*Nothing was written/;
  fits(t, await load(restored, older), { error: refusal });

  // These accounts are active, so only their texts are stored.
  for (const user of ['ada', 'stray']) await restored.job(`/admin/users/${user}/restore`);
  t.equal(await countTexts(restored), 2);
  fits(t, await load(restored, snapshot), { error: null });
  for (const kind of Object.keys(ROWS))
    t.equal(await exported(restored, kind, 'jsonl'), await exported(source, kind, 'jsonl'), kind);
  fits(t, await read(restored, '007', 'friends/ids'), { ids: ['7'] });
});
