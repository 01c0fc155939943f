// What the operator's page shows beyond the rest of the admin API.
import { Router } from 'express';
import { cacheReport } from '../../store/cache/nodes/capacity.js';
import type { Engine } from '../../engine.js';
import { notFound } from '../../base/errors.js';
import { explore, isExplorable, LISTS } from '../explorer/explore.js';
import { paramsOf } from '../http/request.js';
import { sendJson } from '../http/respond.js';
import { listDeadJobs } from '../../delivery/hub/dead-jobs.js';
import { parseId } from '../../store/lists/list.js';
import type { Metrics } from '../../ops/metrics/metrics.js';
import { parseScreenName } from '../../social/users/names.js';

const USUAL_COUNT = 20;
const LARGEST_COUNT = 200;

const parseUser = (text: string) => (/^\d+$/.test(text) ? parseId(text) : parseScreenName(text));

export function pageDataRoutes(engine: Engine, metrics: Metrics): Router {
  const { hub, links, trust, watchdog } = engine;
  return Router()
    .get('/admin/traffic', async (_request, response) => {
      sendJson(response, await metrics.traffic());
    })
    .get('/admin/cache/nodes', async (_request, response) => {
      const { state } = await watchdog.guard(() => trust.refresh());
      // Estimating what the data needs reads many rows, which is too much for a poll.
      const { nodes } = await cacheReport(links, state, { graph: 0, timelines: 0 });
      sendJson(response, { nodes });
    })
    .get('/admin/hub/dead', async (_request, response) => {
      sendJson(response, { jobs: await watchdog.guard(() => listDeadJobs(hub.context.pool)) });
    })
    .get('/admin/explore/:list', async (request, response) => {
      const { list } = request.params;
      if (!isExplorable(list)) throw notFound(`The list must be ${LISTS.join(' or ')}.`);
      const params = paramsOf(request);
      const user = params.need('user', params.parsed('user', 'an id or a screen name', parseUser));
      const count = params.count('count', LARGEST_COUNT) ?? USUAL_COUNT;
      sendJson(response, await explore(engine, { list, user, count, from: params.cursor('from') }));
    });
}
