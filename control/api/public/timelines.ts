import { Replies } from '../../base/addon.js';
import type { HotLists } from '../../maintenance/warming/hot-lists.js';
import { rootOf } from '../../social/posts/post.js';
import { hasConversation } from '../../social/timelines/selections.js';
import { inboxKey, outboxKey } from '../../social/timelines/sources.js';
import { noSuchPost } from '../../social/visibility/posts.js';
import { choice, flag } from '../routing/params.js';
import { lookForStatus, namedPost, statusToRead, type PostParts } from './named-posts.js';
import { findOwner, READ_BY } from './named-users.js';
import { timelineRoutes, type TimelineParts } from './timeline-pages.js';

type Parts = TimelineParts & { hot: HotLists };

export const userTimelineRoutes = [
  ...timelineRoutes('/1.1/statuses/home_timeline', {
    summary: "The caller's home",
    access: READ_BY.owner.access,
    params: {
      ...READ_BY.owner.params,
      replies: choice(['all', 'followed'])
        .optional()
        .describe(
          'followed leaves out replies, but to the reader, their own author or someone followed.',
        ),
      collapse: flag.optional().describe('Of a post and its reposts, only the oldest entry shows.'),
    },
    module: 'skein_timeline home',
    options: ({ replies, collapse }) => ({
      replies: replies === 'followed' ? Replies.followed : Replies.unhidden,
      collapse,
    }),
    async find(call, { users, hot }: Parts) {
      const owner = await findOwner(users, call, 'owner');
      hot.note(inboxKey(owner));
      return { type: 'home', owner };
    },
  }),

  ...timelineRoutes('/1.1/statuses/user_timeline', {
    summary: "A user's posts",
    ...READ_BY.setting,
    module: 'skein_timeline user',
    async find(call, { users, hot }: Parts) {
      const owner = await findOwner(users, call, 'setting');
      hot.note(outboxKey(owner));
      return { type: 'user', owner };
    },
  }),

  ...timelineRoutes('/1.1/statuses/mentions_timeline', {
    summary: 'Posts that mention the caller',
    ...READ_BY.owner,
    module: 'skein_timeline mentions',
    wholeOnly: true,
    find: async (call, { users }: Parts) => ({
      type: 'mentions',
      owner: await findOwner(users, call, 'owner'),
    }),
  }),
];

export const threadRoutes = [
  ...timelineRoutes('/1.1/statuses/replies', {
    summary: 'The direct replies to a post',
    access: 'reader',
    params: namedPost,
    async find(call, parts: TimelineParts & PostParts) {
      call.caller.mustReadOthers();
      return { type: 'replies', owner: (await statusToRead(call, parts)).post.id };
    },
  }),

  ...timelineRoutes('/1.1/statuses/conversation', {
    summary: 'The whole thread that a post is in',
    access: 'reader',
    params: namedPost,
    async find(call, parts: TimelineParts & PostParts) {
      const { caller, params } = call;
      caller.mustReadOthers();
      const status = await lookForStatus(call, parts);
      if (status) await parts.sight.mustSeeStatus(caller, status);
      // Replies go on naming a root that is gone.
      const owner = status ? rootOf(status.post) : params.id;
      if (
        owner === undefined ||
        (!status && !(await hasConversation(parts.database.reads, owner, caller)))
      ) {
        throw noSuchPost();
      }
      return { type: 'conversation', owner };
    },
  }),
];
