import t from 'tap';
import { contains, lacks } from '../../harness/assert.js';
import { inCrowds } from '../../harness/crowd.js';
import { range } from '../../harness/graph.js';
import { startSecondService } from '../../harness/more-processes.js';
import { act, drained, post, postMany } from '../../harness/posts.js';
import { startStack } from '../../harness/stack.js';

const stack = await startStack(t);
const { http: other } = await startSecondService(t, stack);

const conditions = ({ headers }) => [
  { 'if-none-match': headers.etag },
  { 'if-modified-since': headers['last-modified'] },
];

/** What a holder of that reply is told, by ETag and by date. */
async function ask(client, path, reply) {
  const replies = conditions(reply).map((headers) => client.get(path, { headers }));
  return (await Promise.all(replies)).map(({ status }) => status);
}

const rename = (user, screen_name) => act(other, user, 'account/update_profile', { screen_name });

/** Makes each change at one process, and reads at the other. Gives the last feed. */
async function expectChanges(t, path, changes) {
  const earlier = [await stack.get(path)];
  for (const [what, change] of Object.entries(changes)) {
    await change();
    const now = await stack.get(path);
    const [last, date] = [earlier.at(-1), Date.parse(now.headers['last-modified'])];
    t.not(now.text, last.text, what);
    t.ok(date > Date.parse(last.headers['last-modified']) && date <= Date.now(), 'a later date');
    t.strictSame(await ask(other, path, last), [200, 200]);
    t.strictSame(await ask(other, path, now), [304, 304]);
    for (const old of earlier) t.equal((await ask(stack, path, old))[1], 200);
    earlier.push(now);
  }
  return earlier.at(-1);
}

t.test('a 304 takes no SQL', async (t) => {
  await rename(1, 'Ann');
  await postMany(stack, Array(30).fill(1));
  await act(stack, 1, `statuses/retweet/${await post(stack, 2)}`);
  await drained(stack);
  await stack.sql("SET GLOBAL log_output = 'TABLE', general_log = 1");
  // The server's counters also count upkeep, which never rests. Its log tells the two apart.
  async function queries() {
    const [{ count }] = await stack.sql(
      'SELECT COUNT(*) AS count FROM mysql.general_log WHERE argument REGEXP ? ' +
        "AND argument NOT LIKE '%general_log%' AND argument NOT LIKE '%WHERE look = 0%'",
      ['\\b(users|posts|timelines|lists|feed_dates)\\b'],
    );
    return Number(count);
  }
  for (const path of ['/feeds/1.atom', '/feeds/aNN.rss']) {
    const cold = await queries();
    const reply = await stack.get(path);
    const warm = await queries();
    t.ok(warm > cold, 'a first read is counted');
    for (let round = 0; round < 10; round++) {
      for (const client of [stack, other]) t.strictSame(await ask(client, path, reply), [304, 304]);
    }
    t.equal(await queries(), warm, path);
    await stack.cache('flush_all');
    t.strictSame(await ask(other, path, reply), [304, 304], 'validators outlast the cache');
    const headers = { ...conditions(reply)[1], 'if-none-match': '"another"' };
    t.equal((await stack.get(path, { headers })).status, 200, 'the ETag goes first');
  }
  await stack.sql('SET GLOBAL general_log = 0');
});

t.test('validators follow every change, however soon', async (t) => {
  t.jobs = 5;
  t.test('posts', async (t) => {
    const older = await post(other, 10);
    let newest;
    await expectChanges(t, '/feeds/10.atom', {
      'a post': async () => (newest = await post(other, 10)),
      'its deletion': () => act(other, 10, `statuses/destroy/${newest}`),
      'a post, and an empty cache': () => post(other, 10).then(() => stack.cache('flush_all')),
      'the deletion of an older one': () => act(other, 10, `statuses/destroy/${older}`),
    });
  });

  t.test('reposts', async (t) => {
    const original = await post(other, 21, { status: 'borrowed' });
    await act(other, 20, `statuses/retweet/${original}`);
    const last = await expectChanges(t, '/feeds/20.rss', {
      "the author's rename": () => rename(21, 'source'),
      "the original's deletion": () => act(other, 21, `statuses/destroy/${original}`),
    });
    lacks(t, last.text, 'borrowed');
  });

  t.test('names', async (t) => {
    await rename(30, 'bo');
    const last = await expectChanges(t, '/feeds/bo.atom', {
      'a new name': () => act(other, 30, 'account/update_profile', { name: 'Bo' }),
      'a new holder': () => rename(30, 'cy').then(() => rename(31, 'bo')),
    });
    contains(t, last.text, 'user_id=31');
    await rename(31, 'di');
    t.strictSame(await ask(stack, '/feeds/bo.atom', last), [404, 404]);
  });

  t.test('imports', async (t) => {
    t.equal((await stack.get('/feeds/eve.atom')).status, 404);
    const load = () =>
      stack.job('/admin/import', { query: { kind: 'users' }, body: 'id,screen_name\n40,eve\n' });
    contains(t, (await expectChanges(t, '/feeds/40.atom', { 'an import': load })).text, '@eve');
    t.equal((await stack.get('/feeds/eve.atom')).status, 200);
  });
});

t.test('no date stands for two contents while readers race a writer', async (t) => {
  const etags = new Map();
  let writing = true;
  const readers = [stack, other, stack, other].map(async (client) => {
    do {
      const { headers } = await client.get('/feeds/50.atom');
      const date = headers['last-modified'];
      etags.set(date, (etags.get(date) ?? new Set()).add(headers.etag));
    } while (writing);
  });
  while (etags.size < 3) await post(other, 50);
  writing = false;
  await Promise.all(readers);
  const now = await stack.get('/feeds/50.atom');
  for (const [date, tags] of etags) {
    const { status } = await other.get('/feeds/50.atom', {
      headers: { 'if-modified-since': date },
    });
    if (status === 304) t.strictSame([...tags], [now.headers.etag], date);
    else t.not(date, now.headers['last-modified']);
  }
});

t.test('a repost leaves with its original, before it is swept up', async (t) => {
  const original = await post(other, 60, { status: 'popular' });
  await act(other, 61, `statuses/retweet/${original}`);
  // A deletion takes along the 500 reposts with the lowest authors.
  await act(other, 9000, `statuses/retweet/${original}`);
  await inCrowds(range(1000, 500), (as) => act(other, as, `statuses/retweet/${original}`));
  await stack.sql('ALTER TABLE posts ADD CONSTRAINT unswept CHECK (deleted = 0 OR author <> 9000)');
  const last = await expectChanges(t, '/feeds/9000.atom', {
    deletion: () => act(other, 60, `statuses/destroy/${original}`),
  });
  lacks(t, last.text, 'popular');
  t.equal((await stack.sql('SELECT id FROM posts WHERE author = 9000 AND deleted = 0')).length, 1);
});
