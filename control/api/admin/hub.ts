import { Router, type Request } from 'express';
import type { Engine } from '../../engine.js';
import { notFound, type ApiError } from '../../base/errors.js';
import type { Params } from '../http/params.js';
import { paramsOf } from '../http/request.js';
import { sendJson } from '../http/respond.js';
import {
  describeSubscription,
  listRequests,
  listSubscriptions,
  type Listing,
} from '../../delivery/hub/reports.js';
import { parseId } from '../../store/lists/list.js';

const PAGE = 100;
const LARGEST_PAGE = 1000;

const unknown = (): ApiError => notFound('There is no such subscription.');

function idOf(request: Request): bigint {
  const id = parseId(String(request.params.id));
  if (id === undefined) throw unknown();
  return id;
}

function listingOf(params: Params): Listing {
  const count = params.parsed('count', 'a whole number above 0', (text) =>
    /^[1-9]\d*$/.test(text) ? Number(text) : undefined,
  );
  return { before: params.id('before'), count: Math.min(count ?? PAGE, LARGEST_PAGE) };
}

const nextOf = (page: { id: string }[], { count }: Listing): string | null =>
  page[count - 1]?.id ?? null;

export function hubRoutes({ hub }: Engine): Router {
  const { pool } = hub.context;
  return Router()
    .get('/admin/hub/subscriptions', async (request, response) => {
      const params = paramsOf(request);
      const listing = listingOf(params);
      const topic = params.parsed('topic', 'a URL', (text) =>
        URL.canParse(text) ? text : undefined,
      );
      const subscriptions = await listSubscriptions(pool, listing, topic, params.text('host'));
      sendJson(response, { subscriptions, next: nextOf(subscriptions, listing) });
    })
    .get('/admin/hub/subscriptions/:id', async (request, response) => {
      const subscription = await describeSubscription(pool, idOf(request));
      if (!subscription) throw unknown();
      sendJson(response, subscription);
    })
    .delete('/admin/hub/subscriptions/:id', async (request, response) => {
      if (!(await hub.revoke(idOf(request)))) throw unknown();
      sendJson(response, { removed: true });
    })
    .get('/admin/hub/requests', async (request, response) => {
      const listing = listingOf(paramsOf(request));
      const requests = await listRequests(pool, listing);
      sendJson(response, { requests, next: nextOf(requests, listing) });
    });
}
