import { randomUUID } from 'node:crypto';
import type { Logger } from 'pino';
import { ApiError, messageOf } from '../errors.js';

export interface Job {
  id: string;
  type: string;
  state: 'running' | 'done' | 'failed';
  progress: object;
  result: object | null;
  error: string | null;
}

export interface JobControl {
  report: (progress: object) => void;
  /** Aborted when the service stops. */
  signal: AbortSignal;
}

const FINISHED_JOBS_KEPT = 100;

/** Long admin work. A job lives in the process that took it, and is safe to start again. */
export class Jobs {
  private readonly jobs = new Map<string, Job>();
  private readonly running = new Set<Promise<void>>();
  private readonly stopping = new AbortController();

  constructor(
    private readonly log: Logger,
    /** Puts a refusal in the operator's terms. */
    private readonly reword?: (message: string) => Promise<string>,
  ) {}

  start(type: string, work: (control: JobControl) => Promise<object>): Job {
    const id = randomUUID();
    const job: Job = { id, type, state: 'running', progress: {}, result: null, error: null };
    const finished = this.list().filter(({ state }) => state !== 'running');
    for (const old of finished.slice(0, -FINISHED_JOBS_KEPT)) this.jobs.delete(old.id);
    this.jobs.set(id, job);
    const run = this.run(job, work).finally(() => this.running.delete(run));
    this.running.add(run);
    return job;
  }

  get(id: string): Job | undefined {
    return this.jobs.get(id);
  }

  list(): Job[] {
    return [...this.jobs.values()];
  }

  async stop(): Promise<void> {
    this.stopping.abort(new Error('The service is stopping.'));
    await Promise.all(this.running);
  }

  private async run(job: Job, work: (control: JobControl) => Promise<object>): Promise<void> {
    try {
      job.result = await work({
        report: (progress) => (job.progress = progress),
        signal: this.stopping.signal,
      });
      job.state = 'done';
    } catch (error) {
      const message = messageOf(error);
      const isRefusal = error instanceof ApiError && error.status < 500;
      job.error =
        isRefusal && this.reword ? await this.reword(message).catch(() => message) : message;
      job.state = 'failed';
      const detail = error instanceof ApiError ? {} : { err: error };
      this.log.warn({ job: job.id, ...detail }, `${job.type} failed: ${job.error}`);
    }
  }
}
