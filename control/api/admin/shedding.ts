import type { Logger } from 'pino';
import { z } from 'zod';
import { invalid } from '../../base/errors.js';
import type { Queue } from '../../delivery/fanout/queue.js';
import { mustBeAwaited } from '../../social/writes/asker.js';
import type { Trust } from '../../store/cache/trust.js';
import { FEATURES, type Shedding } from '../../store/sites/shedding.js';
import type { Watchdog } from '../../store/sql/watchdog.js';
import { requestIdOf } from '../http/request-id.js';
import { json } from '../routing/answers.js';
import { flag } from '../routing/params.js';
import { route } from '../routing/route.js';
import * as shapes from './shapes.js';

export interface Switched {
  shed: Shedding;
  trust: Trust;
  watchdog: Watchdog;
}

const SWITCHES = z
  .object({ fanout: flag, fullPosts: flag, hub: flag, writes: flag })
  .partial().shape;

async function report({ shed, trust, watchdog }: Switched) {
  const view = await watchdog.guard(() => trust.refresh()).catch(() => undefined);
  return {
    fanout: view?.queue.paused ?? null,
    fullPosts: shed.has('fullPosts'),
    hub: shed.has('hub'),
    writes: shed.has('writes'),
    onlyHere: shed.onlyHere,
  };
}

export const sheddingRoutes = [
  route('GET', '/admin/shedding', {
    summary: 'What is being shed',
    access: 'admin',
    whileStarting: true,
    answer: json(shapes.Shedding),
    handle: (_call, parts: Switched) => report(parts),
  }),
  route('PUT', '/admin/shedding', {
    summary: 'Shed features with true, and restore them with false',
    access: 'admin',
    whileStarting: true,
    params: SWITCHES,
    answer: json(shapes.Shedding),
    async handle({ params, caller, response }, parts: Switched & { queue: Queue; log: Logger }) {
      const switches = { ...params };
      if (Object.values(switches).every((value) => value === undefined)) {
        throw invalid(`Set one of ${Object.keys(SWITCHES).join(', ')} to true or false.`);
      }
      const { shed, queue, watchdog, log } = parts;
      await mustBeAwaited(caller);
      for (const feature of FEATURES) {
        const wish = switches[feature];
        if (wish !== undefined) shed.set(feature, wish);
      }
      log.warn({ switches, requestId: requestIdOf(response) }, 'Load shedding was changed');
      // If it fails, the switches hold here, and a routine goes on trying.
      const saved = watchdog.guard(shed.save).catch(() => undefined);
      // Not after it: on Galera, saving waits behind every writer.
      const { fanout } = switches;
      if (fanout !== undefined) await watchdog.guard(() => queue.setPaused(fanout, caller));
      await saved;
      return report(parts);
    },
  }),
];
