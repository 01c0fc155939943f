import { z } from 'zod';
import { invalid, messageOf } from '../../base/errors.js';
import type { Jobs } from '../../base/jobs/jobs.js';
import type { Settings } from '../../base/settings/schema.js';
import type { Verifier } from '../../maintenance/verify/verify.js';
import type { HotLists } from '../../maintenance/warming/hot-lists.js';
import {
  CHANNEL_KINDS,
  isWarmedKind,
  listNamed,
  namesOf,
} from '../../maintenance/warming/names.js';
import { FIRST_PAGE, type Warmer } from '../../maintenance/warming/warmer.js';
import { estimateNeeds } from '../../ops/memory-needs.js';
import { mustBeAwaited } from '../../social/writes/asker.js';
import { cacheReport } from '../../store/cache/nodes/capacity.js';
import type { Cluster } from '../../store/cache/nodes/cluster.js';
import type { Links } from '../../store/cache/memcached/link.js';
import { resolveNodes } from '../../store/cache/nodes/resolve.js';
import { members, regenerated, withNodes } from '../../store/cache/nodes/state.js';
import type { Trust } from '../../store/cache/trust.js';
import type { AppIds } from '../../store/ids/app-ids.js';
import type { Database } from '../../store/sql/database.js';
import type { Watchdog } from '../../store/sql/watchdog.js';
import { channel } from '../public/named-channels.js';
import { json } from '../routing/answers.js';
import { appId, count, flag, objects, parsed, positive } from '../routing/params.js';
import { route } from '../routing/route.js';
import { startedJob } from './jobs.js';
import { nodes } from './nodes-param.js';
import { Cache, CacheNode } from './shapes.js';

const MOST_LISTS = 100_000;
const HOTTEST_SHOWN = 10;
const NAMED_IN_JOB = 3;

export interface Reported {
  settings: Settings;
  database: Database;
  trust: Trust;
  links: Links;
  hot: HotLists;
  ids: AppIds;
}

async function report({ settings, database, trust, links, hot, ids }: Reported) {
  const { state } = await trust.refresh();
  const needs = await estimateNeeds(database.reads, settings.timeline.window);
  const hottest = await namesOf(database.reads, ids, hot.top(HOTTEST_SHOWN));
  return { ...(await cacheReport(links, state, needs)), hottest };
}

async function mustAnswer(links: Links, address: string): Promise<void> {
  try {
    await links.to(address).send([]);
  } catch (error) {
    const cause = messageOf(error);
    throw invalid(`Nothing was changed, since a new node does not answer as it should: ${cause}.`);
  }
}

const copies = parsed('1 or 2 or 3', (given) =>
  /^[123]$/.test(given) ? Number(given) : undefined,
);

const namedList = {
  kind: parsed("a list's name", (given) => (isWarmedKind(given) ? given : undefined)),
  owner_id: appId.optional(),
  channel: channel.optional().describe(`In place of owner_id, for ${CHANNEL_KINDS.join(' and ')}.`),
};

export const cacheRoutes = [
  route('GET', '/admin/cache', {
    summary: "The cache's figures, with advice",
    access: 'admin',
    answer: json(Cache),
    handle: (_call, parts: Reported) => report(parts),
  }),
  route('GET', '/admin/cache/nodes', {
    summary: "Each node's figures, without the costly estimate of GET /admin/cache",
    access: 'admin',
    answer: json(z.object({ nodes: z.array(CacheNode) })),
    async handle(_call, parts: { trust: Trust; links: Links; watchdog: Watchdog }) {
      const { state } = await parts.watchdog.guard(() => parts.trust.refresh());
      // With no needs: estimating them reads many rows, which is too much for a poll.
      return { nodes: (await cacheReport(parts.links, state, { graph: 0, timelines: 0 })).nodes };
    },
  }),
  route('PUT', '/admin/cache/nodes', {
    summary: 'Change the cache nodes',
    access: 'admin',
    params: {
      nodes,
      replicas: copies.meta({ type: 'integer', minimum: 1, maximum: 3 }).optional(),
    },
    answer: json(Cache),
    async handle({ params, caller }, parts: Reported & { cluster: Cluster }) {
      const { trust, cluster, links } = parts;
      const specs = await resolveNodes(params.nodes);
      const { replicas } = params;
      const known = members((await trust.refresh()).state).map(({ address }) => address);
      for (const { address } of specs)
        if (!known.includes(address)) await mustAnswer(links, address);
      const view = await cluster.update(async (state) => {
        await mustBeAwaited(caller);
        return withNodes(state, specs, replicas ?? state.replicas);
      });
      await trust.outlastEarlierViews(view);
      return report(parts);
    },
  }),
  route('POST', '/admin/cache/warm', {
    summary: 'Fill the cache with the named lists, or else the hottest',
    access: 'admin',
    params: {
      lists: objects('lists', namedList, MOST_LISTS).optional(),
      top: count(1000, MOST_LISTS),
      depth: positive.optional(),
      rate: positive.prefault(2000).describe('Values a second.'),
    },
    answer: startedJob,
    textIds: 'read',
    async handle({ params, ids }, parts: Pick<Reported, 'database' | 'ids'> & { warmer: Warmer }) {
      const { warmer } = parts;
      const named = params.lists?.map((list, index) =>
        listNamed(list, `lists[${index}].`, ids.named),
      );
      const depth = params.depth ?? (named ? Infinity : FIRST_PAGE);
      const pace = { depth, valuesPerSecond: params.rate };
      if (!named) return warmer.warmTop(params.top, pace);
      const first = await namesOf(parts.database.reads, parts.ids, named.slice(0, NAMED_IN_JOB));
      const others = named.length - first.length;
      const subject = [
        ...first,
        ...(others > 0 ? [`${others} ${first.length > 0 ? 'more' : 'named'}`] : []),
      ].join(', ');
      return warmer.warmNamed(named, subject, pace);
    },
  }),
  route('POST', '/admin/cache/flush', {
    summary: 'Drop all cached values',
    access: 'admin',
    answer: json(z.object({ flushed: z.boolean() })),
    async handle(_call, { trust, cluster }: { trust: Trust; cluster: Cluster }) {
      await trust.outlastEarlierViews(await cluster.update(regenerated));
      return { flushed: true };
    },
  }),
  route('POST', '/admin/verify', {
    summary: 'Compare the cache and the counts with SQL',
    access: 'admin',
    params: { repair: flag.prefault(false) },
    answer: startedJob,
    handle: ({ params: { repair } }, { jobs, verifier }: { jobs: Jobs; verifier: Verifier }) =>
      jobs.start('verify', `the cache and the counts${repair ? ', with repairs' : ''}`, (control) =>
        verifier.verify(repair, control),
      ),
  }),
];
