import t from 'tap';
import { failsWith, fits } from '../../harness/assert.js';
import { range } from '../../harness/graph.js';
import { act, drained } from '../../harness/posts.js';
import { admit, pageOf, read, tryRead } from '../../harness/social.js';
import { startStack } from '../../harness/stack.js';
import { adminText } from '../export/admin-text.js';
import { readFields, readPosts } from './read-file.js';

const stack = await startStack(t);
const DAY = Date.UTC(2020, 0, 1);
const OUTSIDER = 99;

const job = (kind, body, query) => stack.job('/admin/import', { body, query: { kind, ...query } });
const lines = (rows) => rows.map((one) => JSON.stringify(one)).join('\n');
async function load(kind, body) {
  const { error, result } = await job(kind, body);
  t.equal(error, null);
  return result;
}
const loadPosts = (...rows) => load('posts', lines(rows));
const row = (id, more) => {
  return { user_id: 1, external_id: id, text: String(id), time: DAY + id * 1000, ...more };
};
const texts = async (as, route, query) =>
  (await read(stack, as, route, query)).map(({ text }) => parseInt(text));
const inChannel = (channel) => texts('service', 'channels/timeline', { channel });
const seenBy = async (as, external_id) =>
  (await tryRead(stack, as, 'statuses/show', { external_id }))[0];
const stored = () =>
  stack.sql('SELECT (SELECT COUNT(*) FROM posts) p, (SELECT COUNT(*) FROM channels) c');

t.test("the forms of a post's channels", async (t) => {
  const placing = async (content, query) =>
    (await readPosts(content, query)).posts.map((one) => [
      one.channels,
      one.channelsOnly,
      one.closed,
    ]);
  const csv = (names, cells) => `user_id,time,text,${names}\n1,${DAY},a,${cells}\n`;
  for (const content of [
    csv('channels,channels_only', '"a:1, tag:B",TRUE'),
    csv('Channels,Channels Only', '"[""a:1"",""tag:b""]",1'),
    lines([row(1, { channels: ['a:1', 'tag:b', 'tag:B'], channels_only: true })]),
    lines([row(1, { channels: 'a:1,tag:b', channels_only: 1 })]),
  ]) {
    t.strictSame(await placing(content), [[['a:1', 'tag:b'], true, undefined]], content);
  }
  t.strictSame(
    await placing(csv('closed_channel', 'a:1'), { columns: 'user_id,text' }),
    [[['a:1'], undefined, true]],
    '--columns cannot drop the mark',
  );
  for (const [content, message] of [
    [csv('channels', 'general'), /line 2: channel "general" is not KIND:NAME/],
    [csv('channels', '[1]'), /not a JSON array of names/],
    [csv('channels', `"${range(0, 11).map((n) => `a:${n}`)}"`), /more than 10 channels/],
    [csv('channels_only', 'true'), /needs a channel or a hashtag/],
    [csv('channels,channels_only', 'a:1,maybe'), /"maybe" is not true or false/],
    [csv('closed_channel', 'tag:a'), /cannot be closed/],
    [csv('closed_channel', 'true'), /is not KIND:NAME/],
    [csv('channels,closed_channel', 'a:2,a:1'), /in no other channel/],
  ]) {
    await failsWith(t, readPosts(content), { message });
  }
});

t.test('posts are placed as by the API, and reach warm pages', async (t) => {
  await admit(stack, 2, 'tag:alps');
  await act(stack, 3, 'friendships/create', { user_id: 1 });
  const pages = async () => [
    await inChannel('tag:alps'),
    await texts(2, 'statuses/home_timeline'),
    await texts(3, 'statuses/home_timeline'),
  ];
  await pages();
  await loadPosts(
    row(1, { text: '1 #Alps' }),
    row(2, { channels: ['film:1', 'tag:alps'], channels_only: true }),
    row(3, { channels: ['film:1'], user_id: 4 }),
  );
  t.strictSame(await pages(), [[2, 1], [2, 1], [1]]);
  t.strictSame(await inChannel('film:1'), [3, 2]);
});

t.test('many authors in one channel rebuild it once', async (t) => {
  await loadPosts(...range(5000, 50).map((id) => row(id, { user_id: id, text: '#many' })));
  const [{ body }] = await stack.sql(
    'SELECT body FROM change_log WHERE has_events = 1 ORDER BY seq DESC LIMIT 1',
  );
  t.equal(JSON.parse(body).events.length, 51);
});

t.test('a closed channel takes its posts and all below them, in any order', async (t) => {
  const at = { time: DAY + 10_000 };
  fits(
    t,
    await loadPosts(
      row(9, { channels: ['group:1'], text: '9 #alps' }),
      row(12, { ...at, reply_to: 11, text: '12 #alps' }),
      row(11, { ...at, reply_to: 10 }),
      row(10, { ...at, closed_channel: 'group:1' }),
      row(13, { repost_of: 12, user_id: 2 }),
      row(14, { reply_to: 13 }),
      row(15, { reply_to: 10, channels: ['film:1'] }),
      row(16, { reply_to: 15 }),
    ),
    { added: 4, closed: 4, existing: 0 },
  );
  const later = [row(17, { reply_to: 12 }), row(18, { repost_of: 10, user_id: 2 })];
  fits(t, await loadPosts(...later), { added: 1, closed: 1 });
  t.strictSame(await inChannel('group:1'), [17, 10, 11, 12, 9]);
  t.strictSame(await inChannel('tag:alps'), [2, 1]);
  for (const id of range(9, 10)) t.not(await seenBy(OUTSIDER, id), 200, `post ${id}`);
  fits(t, await load('post-reactions', `${OUTSIDER},10\n`), { added: 1 });
});

t.test('a reply is not made public because its closed parent was skipped', async (t) => {
  await stack.job('/admin/users/7/suspend');
  const rows = [row(20, { user_id: 7, reply_to: 10 }), row(21, { reply_to: 20 })];
  const { stdout } = await stack.cli(['import', '-', '--kind', 'posts'], { input: lines(rows) });
  t.match(stdout, /0 added.*1 skipped to keep a closed channel closed/);
  await stack.job('/admin/users/7/restore');
  fits(t, await loadPosts(...rows), { added: 2 });
  t.equal(await seenBy(OUTSIDER, 21), 403);
});

t.test('a file that disagrees on what is closed writes nothing', async (t) => {
  const before = await stored();
  for (const [kind, body, cause] of [
    [
      'posts',
      lines([row(30, { closed_channel: 'group:2' }), row(31, { closed_channel: 'film:1' })]),
      /line 2: the channel "film:1" is closed in the file but open in Skein/,
    ],
    ['channel-follows', '5,group:2,true\n5,film:1,true\n', /line 2: .* but open in Skein/],
    ['channel-follows', '5,group:1,false\n', /open in the file but closed in Skein/],
    ['channel-follows', '5,a:1,\n6,a:1,no\n7,a:1,yes\n', /line 3: .* but open on line 2/],
  ]) {
    fits(t, (await job(kind, body)).error, new RegExp(`${cause.source}.*Nothing was written`));
  }
  t.strictSame(await stored(), before);
});

t.test("a late link reaches the reply's channels", async (t) => {
  await admit(stack, 41, 'film:2');
  await act(stack, 41, 'mutes/users/create', { user_id: 42 });
  const reply = { reply_to: 40, channels: ['film:2'], channels_only: true, external_id: null };
  fits(t, await loadPosts(row(41, reply)), { missing_parents: 1 });
  t.strictSame(await texts(41, 'statuses/home_timeline'), [41]);
  await inChannel('film:2');
  fits(t, await loadPosts(row(40, { user_id: 42 }), row(41, reply)), { linked_replies: 1 });
  t.strictSame(await texts(41, 'statuses/home_timeline'), [], 'as a reply to one who is muted');
  t.strictSame(await texts(1, 'channels/timeline', { channel: 'film:2', exclude_replies: 1 }), []);
});

t.test('a late link to a closed post is made only within its channel', async (t) => {
  const replies = [row(51, { reply_to: 50 }), row(52, { reply_to: 50, channels: ['group:1'] })];
  for (const reply of replies) fits(t, await loadPosts(reply), { missing_parents: 1 });
  fits(t, await loadPosts(row(50, { channels: ['group:1'] }), ...replies), {
    linked_replies: 1,
    unlinked_replies: 1,
  });
  t.strictSame(await texts('service', 'statuses/replies', { external_id: 50 }), [52]);
});

t.test('the forms of a file of channel follows', async (t) => {
  const follows = (content, query) =>
    readFields(content, { kind: 'channel-follows', ...query }, ['user', 'channel', 'closed']);
  for (const [content, query] of [
    ['7,tag:A\n8,group:12,true\n'],
    ['id;Is Closed;Channel;Member ID\n1;;tag:a;7\n2;t;group:12;8\n'],
    ['{"user_id":7,"channel":"tag:a"}\n{"user_id":"8","channel":"group:12","closed":true}'],
    ['a,b,closed\n7,tag:a,\n8,group:12,1\n', { columns: 'a,b' }],
  ]) {
    t.strictSame(await follows(content, query), ['7 tag:a -', '8 group:12 true'], content);
  }
  await failsWith(t, follows('user_id,channel\n7,12\n'), {
    message: /line 2: channel "12" is not KIND:NAME/,
  });
});

t.test('channel follows go in by time, and once', async (t) => {
  await stack.job('/admin/users/63/suspend');
  await texts(61, 'statuses/home_timeline');
  const body = `user_id,channel,closed,created_at\n${[
    '61,group:1,,2020-01-03',
    '62,group:1,true,2020-01-02',
    '63,group:1,,2020-01-02',
    '61,group:3,,2020-01-01',
    '62,group:3,true,2020-01-04',
  ].join('\n')}`;
  fits(t, await load('channel-follows', body), { added: 4, withheld: 1 });
  fits(t, await load('channel-follows', body), { added: 0, existing: 4 });
  const channel = 'group:1';
  t.strictSame(await pageOf(stack, 61, 'channels/followers/ids', { channel }), ['61', '62']);
  t.strictSame(await tryRead(stack, OUTSIDER, 'channels/show', { channel: 'group:3' }), [403, 179]);
  await drained(stack);
  t.strictSame(await texts(61, 'statuses/home_timeline'), await inChannel(channel));
});

t.test('the forms of a file of list members', async (t) => {
  const members = (content, query) =>
    readFields(content, { kind: 'list-members', ...query }, [
      'owner',
      'name',
      'member',
      'isPublic',
    ]);
  for (const [content, query] of [
    ['7,Old friends,8,public\n7,None\n'],
    ['User ID;List Name;Owner ID;Visibility\n8;Old friends;7;Public\nNULL;None;7;\n'],
    [
      '{"user_id":7,"name":"Old friends","member_id":8,"mode":"public"}\n{"user_id":7,"name":"None"}',
    ],
    ['a,b,c,d\nOld friends,7,8,public\nNone,7,,\n', { columns: 'b,a,c,d' }],
  ]) {
    t.strictSame(await members(content, query), ['7 Old friends 8 true', '7 None - -'], content);
  }
  for (const [content, message] of [
    ['7,,8\n', /name is missing/],
    [`7,${'x'.repeat(101)},8\n`, /name is longer than 100/],
    ['7,a,8,shared\n', /neither public nor private/],
    ['user_id,name\n7,a\n', /does not make clear/],
  ]) {
    await failsWith(t, members(content), { message });
  }
});

t.test('lists are matched by owner and name, and keep their details', async (t) => {
  const form = { name: 'Open', mode: 'public', description: 'Kept' };
  const { id_str: list_id } = await act(stack, 70, 'lists/create', form);
  await texts(70, 'lists/statuses', { list_id });
  const body = '70,Open,4,,New\n70,Open,5,private\n70,Open,63\n70,None\n71,Open,4\n63,Open,4\n';
  fits(t, await load('list-members', body), { added: 3, private_members: 1, withheld: 2 });
  fits(t, await load('list-members', body), { added: 0, existing: 3 });
  t.strictSame(await texts(70, 'lists/statuses', { list_id }), [3]);
  fits(t, (await read(stack, 70, 'lists/ownerships', { user_id: 70 })).lists, [
    { name: 'None', mode: 'private', member_count: 0 },
    { ...form, member_count: 1 },
  ]);
});

t.test('lists keep their limits, and a long one exports whole', async (t) => {
  await stack.sql('INSERT INTO curated_lists VALUES ?', [
    range(1e9, 998).map((id) => [id, 80, 0, `List ${id}`, '', DAY]),
  ]);
  const rows = [
    ...range(10_000, 5001).map((member) => `80,Full,${member}`),
    '80,Last',
    '80,One too many,4',
  ];
  fits(t, await load('list-members', rows.join('\n')), { added: 5001, over_limit: 2 });
  const query = { kind: 'list-members' };
  const body = await adminText(stack, '/admin/export', { query });
  t.equal(body.match(/^80,/gm).length, 5999);
  fits(t, await load('list-members', body), { added: 0, existing: 6002 });
  t.match(await adminText(stack, '/admin/import/diff', { query, body }), /not list-members/);
});
