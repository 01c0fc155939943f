// Durable likes a second through nginx, beside Express with one transaction for each.
import { reactorsKind } from '../../dist/social/reactions/reactions.js';
import { slices } from '../../dist/base/concurrency/batcher.js';
import { drained, postMany } from '../harness/posts.js';
import { seededRandom } from '../harness/random.js';
import { read } from '../harness/social.js';
import { startExpressLikes } from './peers/express-likes.js';
import { compareEdgeWrites } from './rig/edge-writes.js';

const POSTS = 10_000;

/** Each has an author of its own, and has been read, as a post is before it is liked. */
async function makePosts(stack) {
  const ids = await postMany(stack, Array.from({ length: POSTS + 1 }, seededRandom('authors').id));
  for (const some of slices(ids, 100)) await read(stack, 1, 'statuses/lookup', { id: some.join() });
  await drained(stack);
  return ids;
}

const LIKES = {
  title: 'Likes',
  noun: 'likes',
  target: 'post',
  route: '/1.1/favorites/create.json?id=',
  kind: reactorsKind('like').letter,
  startPeer: startExpressLikes,
  makeTargets: makePosts,
};

export const run = (options = {}) => compareEdgeWrites(LIKES, options);
