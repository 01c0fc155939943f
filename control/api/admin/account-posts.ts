// An account's posts as a moderator needs them: whatever its state, and wherever they were posted.
import type { Logger } from 'pino';
import { z } from 'zod';
import { invalid } from '../../base/errors.js';
import type { Post, Status } from '../../social/posts/post.js';
import type { Publisher } from '../../social/posts/publisher.js';
import { readByExternalId, readIdsBy, readPosts } from '../../social/posts/queries.js';
import { noSuchPost } from '../../social/visibility/posts.js';
import { Viewer } from '../../social/visibility/viewer.js';
import { MAX_ID } from '../../store/lists/list.js';
import type { Settler } from '../../store/log/settler.js';
import type { Database } from '../../store/sql/database.js';
import type { Sql } from '../../store/sql/pool.js';
import { requestIdOf } from '../http/request-id.js';
import { statusesJson, StatusJson, type StatusParts } from '../public/status-json.js';
import { json } from '../routing/answers.js';
import { appId, count, id } from '../routing/params.js';
import { route } from '../routing/route.js';
import { idText } from '../routing/shapes.js';
import { pathId, userInPath } from './path-id.js';

type Parts = StatusParts & {
  database: Database;
  publisher: Publisher;
  settler: Settler;
  log: Logger;
};

/** Newest first. */
async function withOriginals(sql: Sql, posts: Post[]): Promise<Status[]> {
  const originals = await readPosts(
    sql,
    posts.flatMap(({ originalId }) => originalId ?? []),
  );
  return posts
    .sort((a, b) => Number(b.id - a.id))
    .map((post) => ({ post, original: originals.find((one) => one.id === post.originalId) }));
}

export const accountPostRoutes = [
  route('GET', '/admin/users/:id/posts', {
    summary: "An account's posts, newest first, even while it is suspended",
    access: 'admin',
    params: {
      id: userInPath,
      count: count(20, 200),
      max_id: id.optional().describe('Inclusive.'),
      external_id: appId.optional().describe('Only the post that has it.'),
    },
    answer: json(z.array(StatusJson)),
    async handle({ params }, parts: Parts) {
      const { id: author, count: most, max_id: last = MAX_ID, external_id: external } = params;
      const statuses = await parts.database.reads.snapshot(async (sql) => {
        const posts = await (external === undefined
          ? readPosts(sql, await readIdsBy(sql, author, `id <= ${last}`, most, 'DESC'))
          : readByExternalId(sql, [external]));
        return withOriginals(
          sql,
          posts.filter((post) => post.author === author && post.id <= last),
        );
      });
      return statusesJson(parts, statuses, Viewer.service);
    },
  }),

  route('DELETE', '/admin/users/:id/posts/:post', {
    summary: "Delete one of an account's posts, even while it is suspended",
    access: 'admin',
    params: {
      id: userInPath,
      post: pathId(() => invalid("The post's id in the path must be from 0 to 2^63-1.")),
    },
    textIds: 'read',
    answer: json(z.object({ deleted: idText })),
    async handle({ params, response }, { database, publisher, settler, log }: Parts) {
      const author = params.id;
      // From the primary, since the post may be on its way to this site's replica.
      const [post] = await readPosts(database.writes, [params.post]);
      if (post?.author !== author) {
        // To a caller that is retrying, 404 means "deleted", so the first try must have taken effect.
        await settler.settleAll();
        throw noSuchPost();
      }
      await publisher.remove(post, 'operator');
      const deleted = String(post.id);
      log.info({ post: deleted, requestId: requestIdOf(response) }, 'An operator deleted a post');
      return { deleted };
    },
  }),
];
