// How the service is doing.
import { z } from 'zod';
import type { Settings } from '../../base/settings/schema.js';
import { examine, type Examined } from '../../ops/doctor/examine.js';
import { METRICS_TYPE, type Metrics } from '../../ops/metrics/metrics.js';
import { mustBeReady, readStatus } from '../../ops/status.js';
import { json, plainText } from '../routing/answers.js';
import { flag } from '../routing/params.js';
import { route } from '../routing/route.js';
import { whole } from '../routing/shapes.js';
import { Diagnosis, Traffic } from './shapes.js';

const Ok = z.object({ ok: z.boolean() });

const Status = z.object({
  uptimeSeconds: whole,
  site: z.object({
    name: z.string().nullable(),
    role: z.string(),
    primaryReachable: z.boolean(),
    lagSeconds: z.number(),
  }),
  log: z.object({ head: whole, settled: whole }),
  cache: z.object({
    format: whole,
    replicas: whole,
    nodes: z.array(z.object({ address: z.string(), status: z.string() })),
  }),
  runningJobs: whole,
});

export const healthRoutes = [
  route('GET', '/healthz', {
    summary: 'Whether the process runs',
    access: 'none',
    whileStarting: true,
    answer: json(Ok),
    handle: () => ({ ok: true }),
  }),
  route('GET', '/readyz', {
    summary: 'Whether the database answers, has room, and is recent enough',
    access: 'none',
    answer: json(Ok),
    async handle(_call, parts: Parameters<typeof mustBeReady>[0]) {
      await mustBeReady(parts);
      return { ok: true };
    },
  }),
  route('GET', '/admin/status', {
    summary: "The site's lag, the log's head, and the cache nodes",
    access: 'admin',
    answer: json(Status),
    handle: (_call, parts: Parameters<typeof readStatus>[0]) => readStatus(parts),
  }),
  route('GET', '/admin/doctor', {
    summary: 'Named checks, with remedies',
    access: 'admin',
    params: {
      fetch_keys: flag.prefault(true).describe("false judges the provider's keys as last read."),
    },
    answer: json(Diagnosis),
    handle: ({ params }, parts: Examined) => examine(parts, params.fetch_keys),
  }),
  route('GET', '/admin/traffic', {
    summary: 'Requests since the service started',
    access: 'admin',
    answer: json(Traffic),
    handle: async (_call, { metrics, settings }: { metrics: Metrics; settings: Settings }) => ({
      ...(await metrics.traffic()),
      ids: settings.ids,
      publicUrl: settings.publicUrl,
      site: settings.site.name ?? null,
    }),
  }),
  route('GET', '/metrics', {
    summary: 'Metrics for Prometheus',
    access: 'admin',
    whileStarting: true,
    answer: { replies: plainText.replies },
    async handle({ response }, { metrics }: { metrics: Metrics }) {
      const text = await metrics.text();
      response.writeHead(200, { 'Content-Type': METRICS_TYPE, 'Cache-Control': 'no-cache' });
      response.end(text);
    },
  }),
];
