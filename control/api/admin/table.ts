// Every route of the admin port.
import type { Settings } from '../../base/settings/schema.js';
import { describeApis } from '../openapi/document.js';
import { json } from '../routing/answers.js';
import { route } from '../routing/route.js';
import { accountPostRoutes } from './account-posts.js';
import { accountRoutes } from './accounts.js';
import { cacheRoutes } from './cache.js';
import { explorerRoutes } from './explorer.js';
import { exportRoute } from './export.js';
import { healthRoutes } from './health.js';
import { hubRoutes } from './hub.js';
import { importRoutes } from './import.js';
import { jobRoutes } from './jobs.js';
import { nginxRoutes } from './nginx.js';
import { pageRoutes } from './page.js';
import { queueRoutes } from './queue.js';
import { anyObject } from './shapes.js';
import { sheddingRoutes } from './shedding.js';
import { taggingRoute } from './tagging.js';

const description = route('GET', '/admin/openapi.json', {
  summary: 'This description',
  access: 'admin',
  answer: json(anyObject),
  handle: (_call, { settings }: { settings: Settings }): object =>
    describeApis(settings, adminRoutes),
});

export const adminRoutes = [
  description,
  ...healthRoutes,
  ...importRoutes,
  exportRoute,
  ...jobRoutes,
  ...cacheRoutes,
  ...queueRoutes,
  ...hubRoutes,
  ...nginxRoutes,
  ...sheddingRoutes,
  ...accountRoutes,
  ...accountPostRoutes,
  taggingRoute,
  ...explorerRoutes,
  ...pageRoutes,
];
