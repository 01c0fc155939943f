import { Router } from 'express';
import { cacheReport } from '../../store/cache/nodes/capacity.js';
import { resolveNodes } from '../../store/cache/nodes/resolve.js';
import { members, regenerated, withNodes } from '../../store/cache/nodes/state.js';
import type { Engine } from '../../engine.js';
import { invalid, messageOf } from '../../base/errors.js';
import { isObject, Params } from '../http/params.js';
import { paramsOf, readBody } from '../http/request.js';
import { sendJson } from '../http/respond.js';
import type { Job } from '../../base/jobs/jobs.js';
import { kindByName, nameOfKind, type ListRef } from '../../store/lists/list.js';
import { MOST_CACHE_NODES } from '../../base/settings/cache-node.js';
import { verify } from '../../maintenance/verify/verify.js';
import { FIRST_PAGE } from '../../maintenance/warming/warmer.js';
import { sendStarted } from './jobs.js';
import { estimateNeeds } from '../../ops/memory-needs.js';

const MOST_LISTS = 100_000;
const DEFAULT_TOP = 1000;
const DEFAULT_VALUES_PER_SECOND = 2000;
const HOTTEST_SHOWN = 10;

const readList = (item: Params): ListRef => ({
  kind: item.need('kind', item.parsed('kind', "a list's name", kindByName)),
  owner: item.need('owner_id', item.id('owner_id')),
});

function startWarming({ warmer }: Engine, params: Params): Job {
  const named = params.objects('lists', MOST_LISTS)?.map(readList);
  const pace = {
    depth: params.count('depth', Infinity) ?? (named ? Infinity : FIRST_PAGE),
    valuesPerSecond: params.count('rate', Infinity) ?? DEFAULT_VALUES_PER_SECOND,
  };
  return named
    ? warmer.warmNamed(named, pace)
    : warmer.warmTop(params.count('top', MOST_LISTS) ?? DEFAULT_TOP, pace);
}

/** Each as in the setting `cache.nodes`, or as the object that GET /admin/cache gives. */
function readNodes(params: Params): string[] {
  const raw = params.need('nodes', params.raw('nodes'));
  if (!Array.isArray(raw)) return params.texts('nodes', MOST_CACHE_NODES) ?? [];
  if (raw.length > MOST_CACHE_NODES)
    params.refuse('nodes', `takes at most ${MOST_CACHE_NODES} values`);
  return raw.map((item: unknown, index) => {
    const node = new Params(
      Object.entries(isObject(item) ? item : { address: item }),
      `nodes[${index}].`,
    );
    const options = ['weight', 'pool'].filter((name) => node.has(name));
    return [
      node.need('address', node.text('address')),
      ...options.map((name) => `${name}=${node.text(name)}`),
    ].join(' ');
  });
}

async function changeNodes({ trust, cluster, links }: Engine, params: Params): Promise<void> {
  const specs = await resolveNodes(readNodes(params));
  const replicas = params.choice('replicas', ['1', '2', '3']);
  const known = members((await trust.refresh()).state).map(({ address }) => address);
  for (const { address } of specs.filter((spec) => !known.includes(spec.address))) {
    await links
      .to(address)
      .send([])
      .catch((error: unknown) => {
        throw invalid(
          `Nothing was changed, since a new node does not answer as it should: ${messageOf(error)}.`,
        );
      });
  }
  const view = await cluster.update((state) =>
    withNodes(state, specs, Number(replicas ?? state.replicas)),
  );
  await trust.outlastEarlierViews(view);
}

async function report({ trust, links, database, settings, hot }: Engine): Promise<object> {
  const { state } = await trust.refresh();
  const needs = await estimateNeeds(database.reads, settings.timeline.window);
  const hottest = hot.top(HOTTEST_SHOWN).map(({ kind, owner }) => `${nameOfKind(kind)}:${owner}`);
  return { ...(await cacheReport(links, state, needs)), hottest };
}

export function cacheRoutes(engine: Engine): Router {
  return Router()
    .get('/admin/cache', async (_request, response) => {
      sendJson(response, await report(engine));
    })
    .put('/admin/cache/nodes', readBody, async (request, response) => {
      await changeNodes(engine, paramsOf(request));
      sendJson(response, await report(engine));
    })
    .post('/admin/cache/warm', readBody, (request, response) => {
      sendStarted(response, startWarming(engine, paramsOf(request)));
    })
    .post('/admin/cache/flush', async (_request, response) => {
      await engine.trust.outlastEarlierViews(await engine.cluster.update(regenerated));
      sendJson(response, { flushed: true });
    })
    .post('/admin/verify', readBody, (request, response) => {
      const repair = paramsOf(request).flag('repair') ?? false;
      sendStarted(
        response,
        engine.jobs.start('verify', (control) => verify(engine, repair, control)),
      );
    });
}
