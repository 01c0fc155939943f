import { Router, type Request } from 'express';
import { ACTION_NAMES } from '../../maintenance/accounts/plans.js';
import { readStanding } from '../../maintenance/accounts/standing.js';
import type { Engine } from '../../engine.js';
import { invalid } from '../../base/errors.js';
import { sendJson } from '../http/respond.js';
import { parseId } from '../../store/lists/list.js';
import { sendStarted } from './jobs.js';

function idInPath(request: Request): bigint {
  const id = parseId(String(request.params.id));
  if (id === undefined) throw invalid("The user's id in the path must be from 0 to 2^63-1.");
  return id;
}

export function accountRoutes({ accounts, database }: Engine): Router {
  const router = Router().get('/admin/users/:id', async (request, response) => {
    const id = idInPath(request);
    const { state, phase = null } = await readStanding(database.reads, id);
    sendJson(response, { user: String(id), state, phase });
  });
  for (const action of ACTION_NAMES) {
    router.post(`/admin/users/:id/${action}`, async (request, response) => {
      sendStarted(response, await accounts.start(idInPath(request), action));
    });
  }
  return router;
}
