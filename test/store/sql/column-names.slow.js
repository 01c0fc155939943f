// The driver compiles a row parser for each new set of column names, so none may hold an id or a time.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { groupBy } from 'es-toolkit/array/groupBy';
import t from 'tap';
import { follow, unfollow } from '../../harness/graph.js';
import { drained, post } from '../../harness/posts.js';
import { scratchDirectory } from '../../harness/scratch.js';
import { feedOf, quiet, startHub, subscribed } from '../../delivery/hub/subscribers.js';

const file = join(scratchDirectory(), 'columns');
process.env.COLUMN_NAMES_FILE = file;
process.env.NODE_OPTIONS = `--import=${import.meta.resolve('./column-spy.js')}`;
const stack = await startHub(t);

t.test('the same work for other users, later, brings no new column name', async (t) => {
  for (const author of [100, 200]) {
    for (const reader of [1, 2, 3]) await follow(stack, author + reader, author);
    await unfollow(stack, author + 1, author);
    await subscribed(t, stack, feedOf(stack, author));
    await post(stack, author);
    await drained(stack);
    await quiet(stack);
    await stack.direct.get(`/1.1/followers/ids.json?user_id=${author}`);
    await stack.direct.get('/1.1/statuses/home_timeline.json', { as: author + 2 });
  }
  const names = [...new Set(readFileSync(file, 'utf8').split('\n'))];
  t.ok(names.includes('pos'), 'the spy sees the queries');
  const alike = groupBy(names, (name) => name.replace(/(?<=\D)[\d,]*\d/g, 'N'));
  t.strictSame(
    Object.entries(alike).flatMap(([shape, found]) => (found.length > 1 ? shape : [])),
    [],
  );
});
