// A frozen service wakes up to writes that their callers have given up on, and then overruled.
import t from 'tap';
import { freezeProcess } from '../../harness/freeze.js';
import { succeeded } from '../../harness/graph.js';
import { abandon, leave, sendForm } from '../../harness/hang-up.js';
import { startSecondService } from '../../harness/more-processes.js';
import { startStack, until } from '../../harness/stack.js';

const stack = await startStack(t);
const sleeper = await startSecondService(t, stack);
const call = async (method, route, as, options) =>
  succeeded(await stack[method](`/1.1/${route}.json`, { as, ...options })).json;
const write = (route, as, form) => call('post', route, as, { form });

const send = (route, as, form) =>
  sendForm(sleeper.http.url, `POST /1.1/${route}.json`, stack.token(as), form);

const { id_str: id } = await write('statuses/update', 2, { status: 'first' });
const { id_str: list_id } = await write('lists/create', 1, { name: 'kept' });
const { id_str: doomed } = await write('lists/create', 1, { name: 'kept too' });
await write('blocks/create', 1, { user_id: 3 });
await write('account/update_profile', 4, { protected: true });
await write('friendships/create', 1, { user_id: 4 });
await write('friendships/create', 6, { user_id: 7 });
const unread = () => call('get', 'notifications/unread', 7);
await until(async () => (await unread()).unread_count > 0, 'a notification');

const WRITES = [
  ['blocks/destroy', 1, { user_id: 3 }],
  ['mutes/users/create', 1, { user_id: 5 }],
  ['friendships/create', 1, { user_id: 2 }],
  ['friendships/accept', 4, { user_id: 1 }],
  ['account/update_profile', 4, { protected: false }],
  ['favorites/create', 1, { id }],
  [`statuses/retweet/${id}`, 1, {}],
  ['statuses/update', 1, { status: 'late' }],
  [`statuses/destroy/${id}`, 2, {}],
  ['channels/follow', 1, { channel: 'tag:late' }],
  ['lists/create', 1, { name: 'late' }],
  ['lists/update', 1, { list_id, name: 'late' }],
  ['lists/members/create', 1, { list_id, user_id: 2 }],
  ['lists/destroy', 1, { list_id: doomed }],
  ['idlists/things/add', 'service', { owner_id: 1, id: 7 }],
  ['notifications/mark', 7, { position: 2n ** 62n }],
];

const TABLES = ['entries', 'users', 'posts', 'curated_lists', 'channels', 'notice_marks'];
const stored = () => Promise.all(TABLES.map((table) => stack.sql(`SELECT * FROM ${table}`)));

/** Writes that change nothing, and queue up behind those that the service has taken in. */
async function caughtUp() {
  for (let round = 0; round < 5; round++) {
    for (const route of ['mutes/users/destroy', `statuses/unretweet/${id}`]) {
      const ask = () => sleeper.http.post(`/1.1/${route}.json`, { as: 9, form: { user_id: 8 } });
      await until(async () => (await ask()).status === 200, route);
    }
  }
}

t.test('none of them is made', async (t) => {
  const before = await stored();
  await abandon(sleeper.pid, () => WRITES.map((one) => send(...one)));
  await caughtUp();
  t.strictSame(await stored(), before);
});

async function statementsOn(table) {
  const running = await stack.sql(
    'SELECT ID FROM information_schema.PROCESSLIST WHERE ID != CONNECTION_ID() AND INFO LIKE ?',
    [`% ${table} %`],
  );
  return running.length;
}

for (const [table, ...asked] of [
  ['curated_lists', 'lists/create', 1, { name: 'late' }],
  ['lists', 'idlists/things/add', 'service', { owner_id: 1, id: 7 }],
]) {
  t.test(`nor is ${asked[0]}, when the database's answer is ahead of the hang-up`, async (t) => {
    const before = await stored();
    const holder = await stack.sqlConnection();
    t.teardown(() => holder.release());
    await holder.query(`LOCK TABLES ${table} WRITE`);
    const socket = send(...asked);
    await until(() => statementsOn(table), 'the write to wait');
    freezeProcess(sleeper.pid);
    const { closed } = await holder
      .query('UNLOCK TABLES')
      .then(() => until(async () => (await statementsOn(table)) === 0, 'the answer'))
      .then(() => leave(socket))
      .finally(() => process.kill(sleeper.pid, 'SIGCONT'));
    await closed;
    await caughtUp();
    t.strictSame(await stored(), before);
  });
}

t.test('nor is one that got its 503 while the database stood still', async (t) => {
  const before = await stored();
  freezeProcess(stack.pids.mysql);
  const { status } = await sleeper.http
    .post('/1.1/idlists/things/add.json', { as: 'service', form: { owner_id: 1, id: 7 } })
    .finally(() => process.kill(stack.pids.mysql, 'SIGCONT'));
  t.equal(status, 503);
  await caughtUp();
  t.strictSame(await stored(), before);
});

t.test('each is made for a caller who waits', async (t) => {
  for (const [route, as, form] of WRITES) {
    const before = await stored();
    succeeded(await sleeper.http.post(`/1.1/${route}.json`, { as, form }));
    t.strictNotSame(await stored(), before, route);
  }
});
