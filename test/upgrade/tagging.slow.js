import t from 'tap';
import { sourceOf } from '../../dist/social/channels/names.js';
import { fits } from '../harness/assert.js';
import { range } from '../harness/graph.js';
import { act, drained, homeOf, postMany, timelinePages } from '../harness/posts.js';
import { read } from '../harness/social.js';
import { startStack, until } from '../harness/stack.js';

const READER = 99;
const TAG = '/admin/channels/tag';
const PER_TURN = 200;

t.test('a tagging job that is killed midway goes on, and tags each post once', async (t) => {
  const stack = await startStack(t);
  const ids = await postMany(
    stack,
    range(0, 900).map((at) => 1 + (at % 3)),
  );
  await drained(stack);
  await stack.sql("UPDATE posts SET text = CONCAT('#Old #by', author)");
  await act(stack, READER, 'channels/follow', { channel: 'tag:old' });
  t.strictSame(await homeOf(stack, READER), []);

  // The lock on this key stops the third turn once it has changed its posts.
  const holder = await stack.sqlConnection();
  await holder.query('BEGIN');
  await holder.query(
    `INSERT INTO timelines (owner, kind, id, flags) VALUES (${sourceOf('tag:old')}, 'P', ${ids[500]}, 0)`,
  );
  t.equal((await stack.admin.post(TAG)).status, 202);
  const waiting = `SELECT id FROM information_schema.processlist WHERE info LIKE 'INSERT %timelines %${ids[500]}%'`;
  const turn = await until(async () => (await stack.sql(waiting))[0], 'the third turn');
  const restarted = stack.kill('control');
  // Its COMMIT is in the same packet, and would run once the lock is free.
  await stack.sql(`KILL ${turn.id}`);
  await until(async () => (await stack.sql(waiting)).length === 0, 'the turn to end');
  await holder.query('ROLLBACK');
  holder.release();
  await restarted;
  t.strictSame(
    await stack.sql('SELECT tagged_id, (SELECT COUNT(channels) FROM posts) AS n FROM log_head'),
    [{ tagged_id: ids[2 * PER_TURN - 1], n: String(2 * PER_TURN) }],
  );

  // As if the kill had come between the second turn and the storing of its place.
  await stack.sql('UPDATE log_head SET tagged_id = ?', [ids[PER_TURN - 1]]);
  fits(t, await stack.job(TAG), { state: 'done', result: { tagged: ids.length - 2 * PER_TURN } });
  await drained(stack);

  const newestFirst = ids.toReversed();
  const channels = { 'tag:old': newestFirst, 'tag:by3': newestFirst.filter((_, at) => !(at % 3)) };
  for (const [channel, wanted] of Object.entries(channels)) {
    const query = { channel, count: 200 };
    const pages = await timelinePages(stack, '/1.1/channels/timeline/ids.json', READER, query);
    t.strictSame(
      pages.flatMap((page) => page.ids),
      wanted,
    );
    fits(t, await read(stack, READER, 'channels/show', query), { statuses_count: wanted.length });
  }
  t.strictSame(await homeOf(stack, READER, { count: 200 }), newestFirst);
  fits(t, await read(stack, READER, 'statuses/show', { id: ids[500] }), {
    channels: ['tag:old', 'tag:by3'],
  });
  t.strictSame((await stack.job(TAG)).result, { tagged: 0 });
});
