import type { HotLists } from '../../maintenance/warming/hot-lists.js';
import { rootOf } from '../../social/posts/post.js';
import { noSuchPost } from '../../social/posts/publish.js';
import { hasConversation } from '../../social/timelines/selections.js';
import { inboxKey, outboxKey } from '../../social/timelines/sources.js';
import { lookForStatus, namedPost, statusToRead, type PostParts } from './named-posts.js';
import { findOwner, READ_BY } from './named-users.js';
import { timelineRoutes, type TimelineParts } from './timeline-pages.js';

const OF_USERS = [
  { type: 'home', readers: 'owner', summary: "The caller's home", keyOf: inboxKey },
  { type: 'user', readers: 'setting', summary: "A user's posts", keyOf: outboxKey },
  {
    type: 'mentions',
    readers: 'owner',
    summary: 'Posts that mention the caller',
    keyOf: undefined,
  },
] as const;

export const userTimelineRoutes = OF_USERS.flatMap(({ type, readers, summary, keyOf }) =>
  timelineRoutes(`/1.1/statuses/${type}_timeline`, {
    summary,
    ...READ_BY[readers],
    module: keyOf && `skein_timeline ${type}`,
    async find(call, { users, hot }: TimelineParts & { hot: HotLists }) {
      const owner = await findOwner(users, call, readers);
      if (keyOf) hot.note(keyOf(owner));
      return { type, owner };
    },
  }),
);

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
        (!status && !(await hasConversation(parts.database.reads, owner)))
      ) {
        throw noSuchPost();
      }
      return { type: 'conversation', owner };
    },
  }),
];
