import { z } from 'zod';
import { notFound } from '../../base/errors.js';
import type { Hub } from '../../delivery/hub/hub.js';
import {
  describeSubscription,
  listDeadJobs,
  listRequests,
  listSubscriptions,
} from '../../delivery/hub/reports.js';
import type { Watchdog } from '../../store/sql/watchdog.js';
import { json } from '../routing/answers.js';
import { id, parsed, text } from '../routing/params.js';
import { route } from '../routing/route.js';
import { idText } from '../routing/shapes.js';
import { pathId } from './path-id.js';
import { DeadJob, HubRequest, Subscription, Subscriptions } from './shapes.js';

const PAGE = 100;
const LARGEST_PAGE = 1000;

const unknown = () => notFound('There is no such subscription.');

const parseCount = (given: string) =>
  /^[1-9]\d*$/.test(given) ? Math.min(Number(given), LARGEST_PAGE) : undefined;

const listing = {
  before: id.optional().describe("The last page's next."),
  count: parsed('a whole number above 0', parseCount)
    .meta({ type: 'integer', minimum: 1 })
    .prefault(PAGE)
    .describe(`More than ${LARGEST_PAGE} is lowered to that.`),
};

const url = parsed('a URL', (given) => (URL.canParse(given) ? given : undefined));

const nextOf = (page: { id: string }[], count: number) => page[count - 1]?.id ?? null;

export const hubRoutes = [
  route('GET', '/admin/hub/subscriptions', {
    summary: 'Subscriptions, newest first',
    access: 'admin',
    params: { ...listing, topic: url.optional(), host: text.optional() },
    answer: json(Subscriptions),
    async handle({ params: { count, before, topic, host } }, { hub }: { hub: Hub }) {
      const { pool } = hub.context;
      const subscriptions = await listSubscriptions(pool, { before, count }, topic, host);
      return { subscriptions, next: nextOf(subscriptions, count) };
    },
  }),
  route('GET', '/admin/hub/subscriptions/:id', {
    summary: 'One subscription',
    access: 'admin',
    params: { id: pathId(unknown) },
    answer: json(Subscription),
    async handle({ params }, { hub }: { hub: Hub }) {
      const subscription = await describeSubscription(hub.context.pool, params.id);
      if (!subscription) throw unknown();
      return subscription;
    },
  }),
  route('DELETE', '/admin/hub/subscriptions/:id', {
    summary: 'End a subscription',
    access: 'admin',
    params: { id: pathId(unknown) },
    answer: json(z.object({ removed: z.boolean() })),
    async handle({ params }, { hub }: { hub: Hub }) {
      if (!(await hub.revoke(params.id))) throw unknown();
      return { removed: true };
    },
  }),
  route('GET', '/admin/hub/requests', {
    summary: 'Requests to the hub, newest first',
    access: 'admin',
    params: listing,
    answer: json(z.object({ requests: z.array(HubRequest), next: idText.nullable() })),
    async handle({ params: { count, before } }, { hub }: { hub: Hub }) {
      const requests = await listRequests(hub.context.pool, { before, count });
      return { requests, next: nextOf(requests, count) };
    },
  }),
  route('GET', '/admin/hub/dead', {
    summary: 'The newest deliveries that were given up',
    access: 'admin',
    answer: json(z.object({ jobs: z.array(DeadJob).max(100) })),
    async handle(_call, { hub, watchdog }: { hub: Hub; watchdog: Watchdog }) {
      return { jobs: await watchdog.guard(() => listDeadJobs(hub.context.pool)) };
    },
  }),
];
