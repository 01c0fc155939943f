import { Router, type Response } from 'express';
import type { Engine } from '../../engine.js';
import { notFound } from '../../base/errors.js';
import { sendJson } from '../http/respond.js';
import type { Job } from '../../base/jobs/jobs.js';

export function sendStarted(response: Response, job: Job): void {
  sendJson(response.setHeader('Location', `/admin/jobs/${job.id}`), { job }, 202);
}

export function jobRoutes({ jobs }: Engine): Router {
  return Router()
    .get('/admin/jobs', (_request, response) => {
      sendJson(response, { jobs: jobs.list() });
    })
    .get('/admin/jobs/:id', (request, response) => {
      const job = jobs.get(request.params.id);
      if (!job) throw notFound('There is no such job. Jobs do not outlast a restart.');
      sendJson(response, job);
    });
}
