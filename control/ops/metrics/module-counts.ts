import { Counter, type Metric, type Registry } from 'prom-client';

// The order and the bounds are those of nginx-module/ngx_http_skein_counts.h.
const OUTCOMES = ['local', 'hit', 'stale', 'miss'] as const;
const BOUNDS = [0.000125, 0.0005, 0.002, 0.008, 0.032, 0.128, 0.512, '+Inf'];
const REPORT = /^counts((?::\d{1,9}){16,})$/;
/** No sample has a slash, so no list's name can pass for it. */
const GREETING = /^standby\/(\d{1,3})$/;

type Pages = Record<(typeof OUTCOMES)[number], number>;

const LATENCY = 'skein_module_memcached_duration_seconds';

/** The sum of what nginx's workers report with their trust polls. */
export class ModuleCounts {
  /** When a module of each cache format last polled or greeted, by performance.now(). */
  private readonly polls = new Map<number, number>();
  private readonly pages: Counter;
  private readonly gets: Counter;
  private readonly errors: Counter;
  private buckets = BOUNDS.map(() => 0);
  private timedMicroseconds = 0;
  private outdatedPoll = -Infinity;

  constructor(registry: Registry) {
    const counter = (name: string, help: string, labelNames: string[] = []) =>
      new Counter({ name: `skein_module_${name}_total`, help, labelNames, registers: [registry] });
    this.pages = counter('requests', 'Pages asked of nginx, by who answered.', ['cache']);
    this.gets = counter('memcached_gets', 'Gets that nginx sent to memcached.');
    this.errors = counter('memcached_errors', 'Those that failed or timed out.');
    for (const cache of OUTCOMES) this.pages.inc({ cache }, 0);
    // prom-client's own histogram takes observations only one at a time.
    registry.registerMetric({ name: LATENCY, get: () => this.latency() } as unknown as Metric);
  }

  /** Takes one part of a poll's key. False if that part is no report. */
  add(part: string): boolean {
    // The trust server's word for a poll in an older protocol.
    if (part === 'outdated') {
      this.outdatedPoll = performance.now();
      return true;
    }
    const [, format] = GREETING.exec(part) ?? [];
    if (format !== undefined) {
      this.polls.set(Number(format) % 256, performance.now());
      return true;
    }
    const numbers = REPORT.exec(part)?.[1]?.slice(1).split(':').map(Number);
    if (!numbers) return false;
    const next = (): number => numbers.shift() ?? 0;
    // The format is one byte of every cached value.
    this.polls.set(next() % 256, performance.now());
    for (const cache of OUTCOMES) this.pages.inc({ cache }, next());
    this.gets.inc(next());
    this.errors.inc(next());
    this.timedMicroseconds += next();
    this.buckets = this.buckets.map((count) => count + next());
    return true;
  }

  async pagesByOutcome(): Promise<Pages> {
    const { values } = await this.pages.get();
    return Object.fromEntries(values.map(({ labels, value }) => [labels.cache, value])) as Pages;
  }

  /** The cache formats of the modules that have polled lately. */
  formatsWithin(ms: number): number[] {
    return [...this.polls]
      .filter(([, at]) => performance.now() - at < ms)
      .map(([format]) => format);
  }

  outdatedWithin(ms: number): boolean {
    return performance.now() - this.outdatedPoll < ms;
  }

  private latency() {
    let total = 0;
    const values = this.buckets.map((count, index) => ({
      metricName: `${LATENCY}_bucket`,
      labels: { le: BOUNDS[index] },
      value: (total += count),
    }));
    return {
      name: LATENCY,
      help: 'How long nginx waited for memcached, for one get in 17.',
      type: 'histogram',
      values: [
        ...values,
        { metricName: `${LATENCY}_sum`, value: this.timedMicroseconds / 1e6 },
        { metricName: `${LATENCY}_count`, value: total },
      ],
    };
  }
}
