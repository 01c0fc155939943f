import { Router, type Request } from 'express';
import type { Engine } from '../../engine.js';
import { invalid } from '../../base/errors.js';
import { requestIdOf } from '../http/request-id.js';
import { paramsOf, readBody } from '../http/request.js';
import { sendJson } from '../http/respond.js';

const SWITCHES = ['fanout', 'fullPosts', 'hub', 'writes'] as const;

type Switches = Partial<Record<(typeof SWITCHES)[number], boolean>>;

function readSwitches(request: Request): Switches {
  const params = paramsOf(request);
  const named = SWITCHES.filter((name) => params.has(name));
  if (named.length === 0) throw invalid(`Set one of ${SWITCHES.join(', ')} to true or false.`);
  return Object.fromEntries(named.map((name) => [name, params.flag(name)]));
}

export function sheddingRoutes({ shed, hub, queue, trust, watchdog, log }: Engine): Router {
  // Only fan-out's switch is in the database. The others must work while that is overwhelmed.
  async function report(): Promise<object> {
    const view = await watchdog.guard(() => trust.refresh()).catch(() => undefined);
    const { fullPosts, writes } = shed;
    return { fanout: view?.queue.paused ?? null, fullPosts, hub: hub.shed, writes };
  }

  return Router()
    .get('/admin/shedding', async (_request, response) => {
      sendJson(response, await report());
    })
    .put('/admin/shedding', readBody, async (request, response) => {
      const switches = readSwitches(request);
      const { fanout } = switches;
      shed.fullPosts = switches.fullPosts ?? shed.fullPosts;
      shed.writes = switches.writes ?? shed.writes;
      hub.shed = switches.hub ?? hub.shed;
      log.warn({ switches, requestId: requestIdOf(response) }, 'Load shedding was changed');
      if (fanout !== undefined) await watchdog.guard(() => queue.setPaused(fanout));
      sendJson(response, await report());
    });
}
