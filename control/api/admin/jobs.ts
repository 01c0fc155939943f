import { z } from 'zod';
import { notFound } from '../../base/errors.js';
import { FINISHED_JOBS_KEPT, type Jobs } from '../../base/jobs/jobs.js';
import type { Watchdog } from '../../store/sql/watchdog.js';
import { sendJson } from '../http/respond.js';
import { json, type Answer } from '../routing/answers.js';
import { text } from '../routing/params.js';
import { route } from '../routing/route.js';
import { Job } from './shapes.js';

type Parts = { jobs: Jobs; watchdog: Watchdog };

/** The answer of every route that starts a job. */
export const startedJob: Answer<z.infer<typeof Job>> = {
  replies: json(z.object({ job: Job }), 202).replies,
  send: (response, job) =>
    sendJson(response.setHeader('Location', `/admin/jobs/${job.id}`), { job }, 202),
};

export const jobRoutes = [
  route('GET', '/admin/jobs', {
    summary: "The site's running and recent jobs",
    access: 'admin',
    answer: json(z.object({ jobs: z.array(Job) })),
    handle: async (_call, { jobs, watchdog }: Parts) => ({
      jobs: await watchdog.guard(() => jobs.list()),
    }),
  }),
  route('GET', '/admin/jobs/:id', {
    summary: 'One job',
    access: 'admin',
    params: { id: text },
    answer: json(Job),
    async handle({ params }, { jobs }: Parts) {
      const job = await jobs.get(params.id);
      if (!job) throw notFound(`There is no such job. The last ${FINISHED_JOBS_KEPT} are kept.`);
      return job;
    },
  }),
];
