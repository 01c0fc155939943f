import { Router } from 'express';
import { regenerated } from '../cache/state.js';
import type { Engine } from '../engine.js';
import type { Params } from '../http/params.js';
import { paramsOf, readBody } from '../http/request.js';
import { sendJson } from '../http/respond.js';
import type { Job } from '../jobs/jobs.js';
import { kindByName, type ListRef } from '../lists/list.js';
import { readLongestLists } from '../lists/queries.js';
import { warmLists } from '../lists/warming.js';
import { sendStarted } from './jobs.js';

const MOST_LISTS = 100_000;
const DEFAULT_TOP = 1000;
const FIRST_PAGE = 5000;
const DEFAULT_VALUES_PER_SECOND = 2000;

const readList = (item: Params): ListRef => ({
  kind: item.need('kind', item.parsed('kind', "a list's name", kindByName)),
  owner: item.need('owner_id', item.id('owner_id')),
});

function startWarming({ database, jobs, lists: cache }: Engine, params: Params): Job {
  const named = params.objects('lists', MOST_LISTS)?.map(readList);
  const top = params.count('top', MOST_LISTS) ?? DEFAULT_TOP;
  const depth = params.count('depth', Infinity) ?? (named ? Infinity : FIRST_PAGE);
  const valuesPerSecond = params.count('rate', Infinity) ?? DEFAULT_VALUES_PER_SECOND;
  return jobs.start('warm', async (control) => {
    const lists = named ?? (await readLongestLists(database.reads, top));
    return warmLists(cache, { lists, depth, valuesPerSecond }, control);
  });
}

export function cacheRoutes(engine: Engine): Router {
  return Router()
    .post('/admin/cache/warm', readBody, (request, response) => {
      sendStarted(response, startWarming(engine, paramsOf(request)));
    })
    .post('/admin/cache/flush', async (_request, response) => {
      await engine.trust.outlastEarlierViews(await engine.trust.update(regenerated));
      sendJson(response, { flushed: true });
    });
}
