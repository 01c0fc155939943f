import type { Logger } from 'pino';
import { z } from 'zod';
import { invalid } from '../../base/errors.js';
import type { Queue } from '../../delivery/fanout/queue.js';
import type { Hub } from '../../delivery/hub/hub.js';
import type { Trust } from '../../store/cache/trust.js';
import type { Watchdog } from '../../store/sql/watchdog.js';
import { requestIdOf } from '../http/request-id.js';
import { json } from '../routing/answers.js';
import { flag } from '../routing/params.js';
import { route } from '../routing/route.js';

export interface Switched {
  shed: { fullPosts: boolean; writes: boolean };
  hub: Hub;
  trust: Trust;
  watchdog: Watchdog;
}

const SWITCHES = z
  .object({ fanout: flag, fullPosts: flag, hub: flag, writes: flag })
  .partial().shape;

const Shedding = z.object({
  fanout: z.boolean().nullable(),
  fullPosts: z.boolean(),
  hub: z.boolean(),
  writes: z.boolean(),
});

// Only fan-out's switch is in the database. The others must work while that is overwhelmed.
async function report({ shed, hub, trust, watchdog }: Switched) {
  const view = await watchdog.guard(() => trust.refresh()).catch(() => undefined);
  const { fullPosts, writes } = shed;
  return { fanout: view?.queue.paused ?? null, fullPosts, hub: hub.shed, writes };
}

export const sheddingRoutes = [
  route('GET', '/admin/shedding', {
    summary: 'What is being shed',
    access: 'admin',
    whileStarting: true,
    answer: json(Shedding),
    handle: (_call, parts: Switched) => report(parts),
  }),
  route('PUT', '/admin/shedding', {
    summary: 'Shed features with true, and restore them with false',
    access: 'admin',
    whileStarting: true,
    params: SWITCHES,
    answer: json(Shedding),
    async handle({ params, response }, parts: Switched & { queue: Queue; log: Logger }) {
      const switches = { ...params };
      if (Object.values(switches).every((value) => value === undefined)) {
        throw invalid(`Set one of ${Object.keys(SWITCHES).join(', ')} to true or false.`);
      }
      const { shed, hub, queue, watchdog, log } = parts;
      const { fanout } = switches;
      shed.fullPosts = switches.fullPosts ?? shed.fullPosts;
      shed.writes = switches.writes ?? shed.writes;
      hub.shed = switches.hub ?? hub.shed;
      log.warn({ switches, requestId: requestIdOf(response) }, 'Load shedding was changed');
      if (fanout !== undefined) await watchdog.guard(() => queue.setPaused(fanout));
      return report(parts);
    },
  }),
];
