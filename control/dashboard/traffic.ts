import type { Answer, Api } from './api.js';
import { find, show } from './dom.js';
import { duration, figure, percent } from './format.js';
import { startPlot } from './plot.js';
import { every } from './refresh.js';

type Traffic = Answer<'Traffic'>;

const TIMEOUT_MS = 4000;
const LONGEST_STEP_SECONDS = 10;

/** It needs no database, so it also tells whether the service is up and the token right. */
export const readTraffic = (api: Api) =>
  api.json<Traffic>('traffic', { signal: AbortSignal.timeout(TIMEOUT_MS) });

/** Undefined across a restart, which sets the totals back, or a long pause. */
function ratesBetween(before: Traffic, now: Traffic) {
  const seconds = now.uptimeSeconds - before.uptimeSeconds;
  const pages = (name: keyof Traffic['pages']) => now.pages[name] - before.pages[name];
  const [fresh, stale, miss] = [pages('local') + pages('hit'), pages('stale'), pages('miss')];
  const service = now.service - before.service;
  if (seconds <= 0 || seconds > LONGEST_STEP_SECONDS) return undefined;
  if (Math.min(fresh, stale, miss, service) < 0) return undefined;
  const asked = fresh + stale + miss;
  return {
    // A miss is among the service's requests.
    all: (fresh + stale + service) / seconds,
    service: service / seconds,
    hitRate: asked > 0 ? fresh / asked : undefined,
  };
}

export function watchTraffic(api: Api, onFailure: (error: unknown) => void): void {
  const plotRequests = startPlot('#requests', figure, 2);
  const plotHitRate = startPlot('#hit-rate', percent);
  let before: Traffic | undefined;
  every(1, async () => {
    const now = await readTraffic(api).catch((error: unknown) => void onFailure(error));
    const rates = before && now && ratesBetween(before, now);
    before = now;
    plotRequests(rates?.all, rates?.service);
    plotHitRate(rates?.hitRate);
    show(find('#uptime'), now ? `Up for ${duration(Math.ceil(now.uptimeSeconds))}` : '');
    if (now) show(find('#outage'));
  });
}
