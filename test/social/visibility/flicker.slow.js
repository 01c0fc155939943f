// A read that a lock or an unlock overtakes is answered as before it or as after it.
import t from 'tap';
import { range } from '../../harness/graph.js';
import { post } from '../../harness/posts.js';
import { outcomeOf, protect } from '../../harness/social.js';
import { startStack } from '../../harness/stack.js';

const [AUTHOR, STRANGER, FLIPS, READERS_EACH] = [1, 2, 40, 4];
const ROUTES = ['show', 'favoriters/ids', 'retweeters/ids', 'replies/ids', 'conversation'];

t.test('a post that exists is shown or refused, and never "not found"', async (t) => {
  const stack = await startStack(t);
  const id = await post(stack, AUTHOR);
  const outcomes = new Set();
  let isOver = false;
  const readers = ROUTES.flatMap((route) =>
    range(0, READERS_EACH).map(async () => {
      while (!isOver) {
        const path = `/1.1/statuses/${route}.json?id=${id}`;
        outcomes.add(String(outcomeOf(await stack.direct.get(path, { as: STRANGER }))));
      }
    }),
  );
  for (const flip of range(0, FLIPS)) await protect(stack, AUTHOR, flip % 2 === 0);
  isOver = true;
  await Promise.all(readers);
  t.strictSame([...outcomes].sort(), ['200', '403,179']);
});
