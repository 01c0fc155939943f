import t from 'tap';
import { pruneLog } from '../../../dist/store/log/consumers.js';
import { SqlPool } from '../../../dist/store/sql/pool.js';
import { fits } from '../../harness/assert.js';
import { startSecondService } from '../../harness/more-processes.js';
import { drained, post } from '../../harness/posts.js';
import { until } from '../../harness/until.js';
import { feedOf, hubCounts, quiet, startHub, startSubscriber, subscribed } from './subscribers.js';

const stack = await startHub(t);

t.test('a kill loses no request, no delivery under way, and no post not yet read', async (t) => {
  const sending = await subscribed(t, stack, feedOf(stack, 1));
  const unread = await subscribed(t, stack, feedOf(stack, 2));
  const asking = await startSubscriber(t, stack, feedOf(stack, 3));
  const { onGet, onPost } = asking;
  sending.onPost = asking.onGet = () => {};
  await asking.ask();
  await post(stack, 1, { status: '#sending' });
  await until(() => asking.gets.length + sending.posts.length === 2);

  // Holding the hub's row keeps it from reading the log.
  const holder = await stack.sqlConnection();
  await holder.query('BEGIN');
  await holder.query('SELECT * FROM hub_state FOR UPDATE');
  await post(stack, 2, { status: '#unread' });
  await drained(stack);
  const passed =
    'SELECT 1 FROM site_state s, notifier_state n, log_head h WHERE LEAST(settled_seq, n.seq) = h.seq';
  await until(async () => (await stack.sql(passed)).length);
  await stack.sql('UPDATE change_log SET created_ms = 1');
  const pool = new SqlPool(stack.settings.mysql, {
    connections: 1,
    isolation: 'READ COMMITTED',
    timeoutMs: 5000,
  });
  await pruneLog(pool).finally(() => pool.close());
  t.equal((await stack.sql('SELECT seq FROM change_log')).length, 1, 'pruning waits for the hub');

  await stack.kill('control');
  t.strictSame(unread.posts, []);
  Object.assign(asking, { onGet });
  Object.assign(sending, { onPost });
  await holder.query('ROLLBACK');
  holder.release();
  await quiet(stack);
  await post(stack, 3, { status: '#asking' });
  await quiet(stack);
  t.strictSame(
    [sending.tags(), unread.tags(), asking.tags()],
    [['#sending', '#sending'], ['#unread'], ['#asking']],
  );
});

t.test('two processes deliver each post once, in order', async (t) => {
  const second = await startSecondService(t, stack);
  const subscriber = await subscribed(t, stack, feedOf(stack, 4));
  const tags = [...'abcdefghijklmnopqrst'].map((letter) => `#${letter}`);
  for (const [index, status] of tags.entries())
    await post(index % 2 ? stack : second.http, 4, { status });
  await quiet(stack);
  const oldestFirst = subscriber.posts.flatMap(({ text }) =>
    [...new Set(text.match(/#[a-z]/g))].reverse(),
  );
  t.strictSame(oldestFirst, tags);
});

t.test('unless reads is public, the hub gives nothing away', async (t) => {
  const subscriber = await subscribed(t, stack, feedOf(stack, 5));
  const closed = await startSecondService(t, stack, { reads: 'token' });
  const place = async () =>
    (await stack.sql('SELECT 1 FROM hub_state s, log_head h WHERE s.seq = h.seq')).length;
  t.equal((await hubCounts(stack)).pending, 0);
  stack.freeze('control');
  try {
    const form = {
      'hub.mode': 'subscribe',
      'hub.topic': feedOf(stack, 5),
      'hub.callback': subscriber.callback,
    };
    fits(t, await closed.http.post('/hub', { form }), { status: 403, text: /reads/ });
    await post(closed.http, 5, { status: '#private' });
    await until(place, 'the closed hub to pass the post');
  } finally {
    stack.thaw('control');
  }
  await quiet(stack);
  t.strictSame(subscriber.posts, []);
});
