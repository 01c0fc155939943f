// Every public route. Reading the table needs no database: a handler gets its parts when called.
import { blockRoutes } from './blocks.js';
import { feedRoute } from './feeds.js';
import { followListRoutes } from './follow-lists.js';
import { friendshipRoutes } from './friendships.js';
import { hubRoute } from './hub.js';
import { idListRoutes } from './id-lists.js';
import { queuedPostRoutes } from './queued-posts.js';
import { statusRoutes } from './statuses.js';
import { streamRoute } from './stream.js';
import { timelineRoutes } from './timelines.js';
import { userRoutes } from './users.js';

/** They are tried in order. */
export const publicRoutes = [
  ...queuedPostRoutes,
  ...statusRoutes,
  ...friendshipRoutes,
  ...followListRoutes,
  ...idListRoutes,
  ...blockRoutes,
  ...timelineRoutes,
  ...userRoutes,
  streamRoute,
  feedRoute,
  hubRoute,
];
