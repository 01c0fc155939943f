import t from 'tap';
import { channelId } from '../../dist/social/channels/names.js';
import { change } from './accounts/actions.js';
import { fits } from '../harness/assert.js';
import { changeFollows, follow, fromModule, range, whenWarm } from '../harness/graph.js';
import { memcachedKeys } from '../harness/memcached.js';
import { act, HOME, post } from '../harness/posts.js';
import { like, protect, repost } from '../harness/social.js';
import { startStack, until } from '../harness/stack.js';

const stack = await startStack(t, { set: { 'reactions.kinds': 'like,wow' } });
const read = (user_id) => stack.get('/1.1/followers/ids.json', { query: { user_id } });
const warm = (json) => stack.job('/admin/cache/warm', { json });
const cached = async () =>
  (await memcachedKeys(stack.memcached[0]))
    .filter((key) => !/:(log|Cj):/.test(key))
    .map((key) => key.slice(21))
    .sort();
await changeFollows(stack, [...range(100, 20).map((id) => [id, 1]), [100, 2], [100, 3]]);

t.test('with nothing read yet, the top lists are the longest', async (t) => {
  fits(t, await warm({ top: 1 }), { state: 'done', result: { lists: 1 } });
  t.strictSame(await cached(), ['F:1']);
});

t.test('a named list or timeline is a hit at its first read', async (t) => {
  await warm({
    lists: [
      { kind: 'followers', owner_id: '2' },
      { kind: 'home_timeline', owner_id: '100' },
    ],
  });
  t.strictSame(await cached(), ['F:1', 'F:2', 'I:100', 'P:100']);
  await until(async () => fromModule(await read(1)));
  t.ok(fromModule(await read(2)));
  t.ok(fromModule(await stack.get(HOME, { as: 100 })));
});

t.test('what only the module has served is warmed by itself after a restart', async (t) => {
  await until(async () => {
    await whenWarm(stack, HOME, { as: 100 });
    await read(2);
    const { json } = await stack.admin.get('/admin/cache');
    return ['followers:2', 'home_timeline:100'].every((name) => json.hottest.includes(name));
  });
  await stack.kill('control', { signal: 'SIGTERM' });
  await stack.kill('memcached');
  await until(async () => {
    const keys = await cached();
    return keys.includes('F:2') && keys.includes('I:100');
  });
  t.notOk((await cached()).includes('F:3'), 'a list that nobody reads stays cold');
});

t.test('requests, reposters and reactors go by hyphenated names', async (t) => {
  const id = await post(stack, 40);
  await Promise.all([like(stack, 41, id), like(stack, 41, id, 'wow'), repost(stack, 41, id)]);
  await protect(stack, 42);
  await follow(stack, 43, 42);
  const keys = {
    'incoming-requests:42': 'Q:42',
    'outgoing-requests:43': 'O:43',
    [`post-reposters:${id}`]: `T:${id}`,
    [`post-reactors:${id}`]: `Llike:${id}`,
    [`post-reactors:wow:${id}`]: `Lwow:${id}`,
  };
  const absent = async () => {
    const present = await cached();
    return Object.values(keys).filter((key) => !present.includes(key));
  };
  t.strictSame(await absent(), Object.values(keys));
  const { code, stdout } = await stack.cli(['warm', '--json', ...Object.keys(keys)]);
  fits(t, { code, ...JSON.parse(stdout) }, { code: 0, lists: 5, skipped: 0 });
  t.strictSame(await absent(), []);

  await until(async () => {
    for (const kind of ['like', 'wow']) {
      await stack.get('/1.1/statuses/favoriters/ids.json', { query: { id, kind } });
    }
    const { hottest } = (await stack.admin.get('/admin/cache')).json;
    return [`post-reactors:${id}`, `post-reactors:wow:${id}`].every((one) => hottest.includes(one));
  }, 'the hottest lists to have the same names');
  for (const kind of [
    'post-reactors:',
    'post-reactors:Wow',
    'post-reactions',
    'post-reposters:a',
  ]) {
    const json = { lists: [{ kind, owner_id: id }] };
    t.equal((await stack.admin.post('/admin/cache/warm', { json })).status, 400, kind);
  }
});

t.test('a channel goes by its name, and a curated list by its id', async (t) => {
  const [channel, id] = ['tag:a:1', channelId('tag:a:1')];
  await act(stack, 50, 'channels/follow', { channel });
  await post(stack, 51, { channels: channel });
  const { id_str: list_id } = await act(stack, 50, 'lists/create', { name: 'Two' });
  await act(stack, 50, 'lists/members/create_all', { list_id, user_id: '51,52' });
  const names = [
    `channel-timeline:${channel}`,
    `channel-followers:${channel}`,
    `list-timeline:${list_id}`,
  ];
  const keys = [
    `P:${BigInt.asUintN(64, -id)}`,
    `J:${id}`,
    `Z:${list_id}`,
    `E:${list_id}`,
    'P:51',
    'P:52',
  ];
  const absent = async () => {
    const present = await cached();
    return keys.filter((key) => !present.includes(key));
  };
  await stack.cache('flush_all');
  const asked = [...names, 'list-timeline:999999'].map((name) => name.replace(':a:', ':A:'));
  const { code, stdout } = await stack.cli(['warm', '--json', ...asked]);
  fits(t, { code, ...JSON.parse(stdout) }, { code: 0, lists: 3, values: 6, skipped: 1 });
  t.strictSame(await absent(), []);

  await until(async () => {
    for (const route of ['channels/timeline', 'channels/followers/ids', 'lists/statuses']) {
      await stack.get(`/1.1/${route}.json`, { as: 50, query: { channel, list_id } });
    }
    const { hottest } = (await stack.admin.get('/admin/cache')).json;
    return names.every((name) => hottest.includes(name));
  }, 'the hottest lists to have the same names');
  await stack.cache('flush_all');
  await warm({ top: 10 });
  t.strictSame(await absent(), [], 'the hottest are warmed alike');

  for (const [list, message] of [
    [{ kind: 'channel-timeline', owner_id: '1' }, /lists\[0]\.channel is missing/],
    [{ kind: 'channel-timeline', channel: 'nameless' }, /channel must be KIND:NAME/],
    [{ kind: 'followers', owner_id: '1', channel }, /channel is only for/],
    [{ kind: 'list-timeline' }, /owner_id is missing/],
  ]) {
    const { status, text } = await stack.admin.post('/admin/cache/warm', {
      json: { lists: [list] },
    });
    t.ok(status === 400 && message.test(text), text);
  }
});

t.test('warming keeps to its rate', async (t) => {
  const lists = range(500, 50).map((owner_id) => ({ kind: 'followers', owner_id }));
  const { json } = await stack.admin.post('/admin/cache/warm', { json: { lists, rate: 1 } });
  await warm({
    lists: lists.map(({ owner_id }) => ({ kind: 'friends', owner_id })),
    rate: 100_000,
  });
  fits(t, (await stack.admin.get(`/admin/jobs/${json.job.id}`)).json, { state: 'running' });
});

t.test('the timelines of suspended and erased users are passed over', async (t) => {
  const lists = [700, 701].flatMap((owner_id) =>
    ['home_timeline', 'user_timeline'].map((kind) => ({ kind, owner_id })),
  );
  await until(async () => {
    for (const { kind, owner_id } of lists)
      await stack.direct.get(`/1.1/statuses/${kind}/ids.json`, { as: owner_id });
    const { hottest } = (await stack.admin.get('/admin/cache')).json;
    return lists.every(({ kind, owner_id }) => hottest.includes(`${kind}:${owner_id}`));
  });
  await change(stack, 'suspend', 700);
  await change(stack, 'erase', 701);
  fits(t, await warm({ top: 100 }), { state: 'done', result: { skipped: 4 } });

  const named = await warm({ lists: [...lists, { kind: 'user_timeline', owner_id: 702 }] });
  t.strictSame(named.result, { lists: 1, values: 1, skipped: 4 });
  t.ok((await cached()).includes('P:702'));
});
