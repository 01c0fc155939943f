import { Router } from 'express';
import { members } from '../../store/cache/nodes/state.js';
import type { Engine } from '../../engine.js';
import { sendJson } from '../http/respond.js';
import { addon } from '../../base/addon.js';

export function statusRoutes(engine: Engine): Router {
  return Router().get('/admin/status', async (_request, response) => {
    const { state, logHead } = await engine.trust.refresh();
    const { replica } = engine;
    sendJson(response, {
      uptimeSeconds: Math.round(process.uptime()),
      site: {
        name: engine.database.site.name ?? null,
        role: replica ? 'replica' : 'primary',
        primaryReachable: replica?.primaryFault === undefined,
        lagSeconds: replica?.lagSeconds ?? 0,
      },
      log: { head: logHead, settled: engine.settler.position },
      cache: {
        format: addon.format,
        replicas: state.replicas,
        nodes: members(state).map(({ name, status }) => ({ address: name, status })),
      },
      runningJobs: engine.jobs.list().filter((job) => job.state === 'running').length,
    });
  });
}
