import { pino } from 'pino';
import t from 'tap';
import { createEngine } from '../../../dist/engine.js';
import { noSuchPost } from '../../../dist/social/visibility/posts.js';
import { KINDS } from '../../../dist/store/lists/kinds.js';
import { fits } from '../../harness/assert.js';
import { allIds } from '../../harness/graph.js';
import { homeOf, post } from '../../harness/posts.js';
import { startStack, until } from '../../harness/stack.js';

const stack = await startStack(null);
const engine = createEngine(stack.settings, pino({ level: 'silent' }));
t.teardown(() => engine.stop().finally(() => stack.stop()));
await engine.settler.catchUp();

/** Adds the user to a list of a live post, and posts about it. */
function applaud(user, id) {
  const entry = { kind: 'applause', owner: id, id: user };
  return {
    probes: [entry],
    authors: [user],
    posts: [id],
    apply({ drafts, ledger }) {
      if (!ledger.post(id)) throw noSuchPost();
      drafts.list(entry).add(user, Date.now());
      return ledger.publish({ author: user, text: 'Bravo', mentions: [] }).id;
    },
  };
}

const applauseOf = (id) =>
  allIds(stack, '/1.1/idlists/applause/ids.json', { as: 'service', query: { owner_id: `${id}` } });

t.test('a write changes a list and posts together, or neither', async (t) => {
  const id = BigInt(await post(stack, 1));
  const [made, refused] = await Promise.allSettled([
    engine.writer.submit(applaud(2n, id)),
    engine.writer.submit(applaud(3n, 404n)),
  ]);
  t.equal(refused.reason.code, 144);
  t.strictSame([await applauseOf(id), await applauseOf(404n)], [['2'], []]);
  t.strictSame(
    [await homeOf(stack, 2, { stringify_ids: true }), await homeOf(stack, 3)],
    [[`${made.value}`], []],
  );
  const [{ body }] = await stack.sql('SELECT body FROM change_log ORDER BY seq DESC LIMIT 1');
  fits(t, JSON.parse(body), {
    lists: [
      ['applause', `${id}`, 1],
      ['P', '2', 1],
    ],
    events: [{ type: 'post', id: `${made.value}` }],
  });
});

t.test('a write that waits for a list holds up neither posts nor other lists', async (t) => {
  const id = BigInt(await post(stack, 1));
  await engine.writer.submit(applaud(4n, id));
  const holder = await stack.sqlConnection();
  t.teardown(() => holder.destroy());
  await holder.query('BEGIN');
  await holder.query(`SELECT 1 FROM lists WHERE owner = ${id} AND kind = 'applause' FOR UPDATE`);
  const waiting = engine.writer.submit(applaud(5n, id));
  const locking =
    "SELECT 1 FROM information_schema.processlist WHERE info LIKE 'INSERT INTO lists%'";
  await until(async () => (await stack.sql(locking)).length > 0, 'the write to wait');

  await engine.publisher.publish([{ author: 6n, text: 'meanwhile' }]);
  await engine.edges.change(KINDS.friends, [{ action: 'create', source: 7n, target: 6n }]);
  t.strictSame(await applauseOf(id), ['4']);
  await holder.query('ROLLBACK');
  await waiting;
  t.strictSame(await applauseOf(id), ['5', '4']);
});
