import type { Logger } from 'pino';
import type { OutboundClient } from '../outbound/client.js';
import type { PostCache } from '../posts/post-cache.js';
import type { Settings } from '../settings/schema.js';
import type { SqlPool } from '../sql/pool.js';
import type { ProfileCache } from '../users/profile-cache.js';

/** What the hub's parts work with. */
export interface HubContext {
  settings: Settings;
  pool: SqlPool;
  client: OutboundClient;
  profiles: ProfileCache;
  posts: PostCache;
  log: Logger;
  /** Whether this process may start requests now. */
  claimed: () => boolean;
  /** Asks for another round of work, within the time. */
  wake: (withinMs?: number) => void;
}
