import { collectDefaultMetrics, Counter, Histogram, Registry } from 'prom-client';
import { ModuleCounts } from './module-counts.js';
import { readState, type Gauged } from './state.js';

export interface Served {
  /** Which of the service's ports. */
  server: 'api' | 'admin';
  method: string;
  /** A pattern and never a path, so that callers cannot add series. */
  route: string;
  status: number;
  seconds: number;
}

export const METRICS_TYPE = Registry.PROMETHEUS_CONTENT_TYPE;

export class Metrics {
  private readonly registry = new Registry();
  readonly module = new ModuleCounts(this.registry);
  private readonly requests = new Counter({
    name: 'skein_http_requests_total',
    help: 'Requests that reached the control service.',
    labelNames: ['server', 'method', 'route', 'status'],
    registers: [this.registry],
  });
  private readonly durations = new Histogram({
    name: 'skein_http_request_duration_seconds',
    help: 'From the end of their headers to the end of the reply.',
    labelNames: ['server', 'method', 'route'],
    buckets: [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10],
    registers: [this.registry],
  });

  constructor(private readonly gauged: Gauged) {
    // At its default precision, the event loop's monitor wakes an idle process 100 times a second.
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 100 });
  }

  count({ server, method, route, status, seconds }: Served): void {
    this.requests.inc({ server, method, route, status });
    this.durations.observe({ server, method, route }, seconds);
  }

  /** Totals for the operator's plots. Unlike a scrape, it asks the database nothing. */
  async traffic() {
    const { values } = await this.requests.get();
    const api = values.filter(({ labels }) => labels.server === 'api');
    return {
      uptimeSeconds: process.uptime(),
      pages: await this.module.pagesByOutcome(),
      service: api.reduce((sum, { value }) => sum + value, 0),
    };
  }

  async text(): Promise<string> {
    return Registry.merge([await readState(this.gauged), this.registry]).metrics();
  }
}
