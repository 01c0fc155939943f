// Every public route. Reading the table needs no database: a handler gets its parts when called.
import { blockRoutes } from './blocks.js';
import { changesRoute } from './changes.js';
import { channelRoutes } from './channels.js';
import { curatedListRoutes } from './curated-lists.js';
import { editRoute } from './edits.js';
import { feedRoute } from './feeds.js';
import { followListRoutes } from './follow-lists.js';
import { friendshipRoutes } from './friendships.js';
import { hubRoute } from './hub.js';
import { idListRoutes } from './id-lists.js';
import { notificationRoutes } from './notifications.js';
import { queuedPostRoutes } from './queued-posts.js';
import { reactionRoutes } from './reactions.js';
import { repostsRoute } from './reposts.js';
import { requestRoutes } from './requests.js';
import { statusRoutes } from './statuses.js';
import { streamRoute } from './stream.js';
import { threadRoutes, userTimelineRoutes } from './timelines.js';
import { userRoutes } from './users.js';

/** They are tried in order. */
export const publicRoutes = [
  ...queuedPostRoutes,
  ...statusRoutes,
  editRoute,
  ...friendshipRoutes,
  ...requestRoutes,
  ...followListRoutes,
  ...idListRoutes,
  ...blockRoutes,
  ...userTimelineRoutes,
  ...threadRoutes,
  ...reactionRoutes,
  repostsRoute,
  ...notificationRoutes,
  ...channelRoutes,
  ...curatedListRoutes,
  ...userRoutes,
  changesRoute,
  streamRoute,
  feedRoute,
  hubRoute,
];
