import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import type { Logger } from 'pino';
import { sharedRead } from '../concurrency/batcher.js';
import { within } from '../concurrency/time.js';
import { ApiError, messageOf } from '../errors.js';

export interface Job {
  id: string;
  type: string;
  /** What it works on, in words. */
  subject: string;
  process: string;
  startedAt: string;
  endedAt: string | null;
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

/** Where other processes, and later ones, find a job. */
export interface JobStore {
  save(jobs: readonly Job[]): Promise<void>;
  /** That one, or all. */
  read(id?: string): Promise<Job[]>;
}

type Work = (control: JobControl) => Promise<object>;

export const FINISHED_JOBS_KEPT = 100;
/** No job waits longer for its record. */
const SAVING_WAIT_MS = 2000;

/** Long admin work. A job runs in the process that took it, and is safe to start again. */
export class Jobs {
  /** Those that run here, and those whose end is not stored yet. */
  private readonly own = new Map<string, Job>();
  private readonly unsavedEnds = new Map<string, Job>();
  private readonly running = new Set<Promise<void>>();
  private readonly stopping = new AbortController();

  constructor(
    private readonly store: JobStore,
    private readonly log: Logger,
    /** Puts a refusal in the operator's terms. */
    private readonly reword?: (message: string) => Promise<string>,
  ) {}

  get runningHere(): number {
    return this.running.size;
  }

  async start(type: string, subject: string, work: Work): Promise<Job> {
    const job: Job = {
      id: randomUUID(),
      type,
      subject,
      process: `${hostname()}:${process.pid}`,
      startedAt: new Date().toISOString(),
      endedAt: null,
      state: 'running',
      progress: {},
      result: null,
      error: null,
    };
    this.own.set(job.id, job);
    const saved = this.trySaving();
    const run = this.run(job, work).finally(() => this.running.delete(run));
    this.running.add(run);
    await saved;
    return job;
  }

  async get(id: string): Promise<Job | undefined> {
    return this.own.get(id) ?? (await this.store.read(id))[0];
  }

  /** The whole site's, oldest first. */
  async list(): Promise<Job[]> {
    // Before the read, which may be too early for an end that is stored meanwhile.
    const own = [...this.own.values()];
    const all = new Map([...(await this.store.read()), ...own].map((job) => [job.id, job]));
    return [...all.values()].sort((a, b) => a.startedAt.localeCompare(b.startedAt));
  }

  /** Stores progress and ends, and shows that the running jobs are alive. */
  readonly save = sharedRead(async () => {
    const jobs = Array.from(this.own, ([id, job]) => ({ ...(this.unsavedEnds.get(id) ?? job) }));
    if (jobs.length === 0) return;
    await this.store.save(jobs);
    for (const { id, state } of jobs) if (state !== 'running') this.forget(id);
  });

  async stop(): Promise<void> {
    this.stopping.abort(new Error('The service is stopping.'));
    await Promise.all(this.running);
  }

  private forget(id: string): void {
    this.own.delete(id);
    this.unsavedEnds.delete(id);
  }

  private async trySaving(): Promise<void> {
    await within(SAVING_WAIT_MS, this.save()).catch(() => undefined);
  }

  private async run(job: Job, work: Work): Promise<void> {
    const outcome = await this.outcomeOf(job, work);
    const ended = { ...job, ...outcome, endedAt: new Date().toISOString() };
    this.unsavedEnds.set(job.id, ended);
    for (const id of [...this.unsavedEnds.keys()].slice(0, -FINISHED_JOBS_KEPT)) this.forget(id);
    // First, so that an end which a caller has seen outlasts this process.
    await this.trySaving();
    Object.assign(job, ended);
  }

  private async outcomeOf(job: Job, work: Work): Promise<Partial<Job>> {
    try {
      const report = (progress: object) => (job.progress = progress);
      return { state: 'done', result: await work({ report, signal: this.stopping.signal }) };
    } catch (cause) {
      const message = messageOf(cause);
      const isRefusal = cause instanceof ApiError && cause.status < 500;
      const error =
        isRefusal && this.reword ? await this.reword(message).catch(() => message) : message;
      const detail = cause instanceof ApiError ? {} : { err: cause };
      this.log.warn({ job: job.id, ...detail }, `${job.type} failed: ${error}`);
      return { state: 'failed', error };
    }
  }
}
