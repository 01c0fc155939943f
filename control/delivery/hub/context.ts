import type { Logger } from 'pino';
import type { OutboundClient } from '../../base/outbound/client.js';
import type { PostCache } from '../../social/posts/post-cache.js';
import type { Settings } from '../../base/settings/schema.js';
import type { AppIds } from '../../store/ids/app-ids.js';
import type { SqlPool } from '../../store/sql/pool.js';
import type { Site } from '../../store/sql/site.js';
import type { ProfileCache } from '../../social/users/profile-cache.js';

/** What the hub's parts work with. */
export interface HubContext {
  settings: Settings;
  site: Site;
  /** To the site's own server. */
  pool: SqlPool;
  client: OutboundClient;
  ids: AppIds;
  profiles: ProfileCache;
  posts: PostCache;
  log: Logger;
  /** Brings the cache up to the log's head, which the hub may be nearer to. */
  settle: () => Promise<void>;
  /** Runs a write that was asked for at this site, unless the site must refuse writes. */
  guard: <T>(write: () => Promise<T>) => Promise<T>;
  /** Whether this process may start requests now. */
  claimed: () => boolean;
  /** Asks for another round of work, within the time. */
  wake: (withinMs?: number) => void;
}
