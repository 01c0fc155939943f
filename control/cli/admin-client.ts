// How commands reach a running service. It uses node:http because fetch gives up on a reply that
// takes five minutes, and a large import may.
import { request, type IncomingMessage } from 'node:http';
import type { Readable } from 'node:stream';
import { text as readText } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { z } from 'zod';
import type * as shapes from '../api/admin/shapes.js';
import { targetAccess, type TargetOptions } from './target.js';

export type Answer<Name extends keyof typeof shapes> = z.infer<(typeof shapes)[Name]>;

/** Each type of job has its own progress and result. */
export type Job<Result, Progress> = Answer<'Job'> & { progress: Progress; result: Result };

interface AdminRequest {
  query?: Record<string, string | number | boolean | undefined>;
  json?: unknown;
  /** Sent as it is read, with no time limit. */
  body?: Readable;
}

const FIRST_POLL_MS = 10;
const SLOWEST_POLL_MS = 200;

export class AdminClient {
  constructor(
    private readonly url: string,
    private readonly token: string,
  ) {}

  static async connect(options: TargetOptions): Promise<AdminClient> {
    const { adminUrl, adminToken } = await targetAccess(options);
    return new AdminClient(adminUrl, adminToken);
  }

  /** The reply's body. Any status but 2xx throws, with the service's own message. */
  async text(method: string, path: string, options: AdminRequest = {}): Promise<string> {
    return this.read(method, path, options, readText);
  }

  /** As `text`, but `consume` takes the body as it arrives. A body that breaks off throws. */
  read<T>(
    method: string,
    path: string,
    options: AdminRequest,
    consume: (body: AsyncIterable<Buffer>) => Promise<T>,
  ): Promise<T> {
    return this.send(method, path, options, async (reply) => {
      const status = reply.statusCode ?? 0;
      if (status >= 200 && status < 300) return consume(this.bodyOf(reply));
      const message = errorMessage(await readText(this.bodyOf(reply)));
      throw new Error(message ?? `${method} ${this.url}${path} answered ${status}`);
    });
  }

  async json<Reply>(method: string, path: string, options: AdminRequest = {}): Promise<Reply> {
    return JSON.parse(await this.text(method, path, options)) as Reply;
  }

  /** Posts to a route that answers with a job, and waits for that job's result. */
  async runJob<Result>(path: string, json: object): Promise<Result> {
    const { job } = await this.json<{ job: Job<Result, unknown> }>('POST', path, { json });
    return this.watchJob(job);
  }

  /** The job's result once it is done. A failed job throws its error. */
  async watchJob<Result, Progress>(
    job: Job<Result, Progress>,
    onProgress?: (progress: Progress) => void,
  ): Promise<Result> {
    for (let wait = FIRST_POLL_MS; job.state === 'running'; wait *= 2) {
      onProgress?.(job.progress);
      await sleep(Math.min(wait, SLOWEST_POLL_MS));
      job = await this.json('GET', `/admin/jobs/${encodeURIComponent(job.id)}`);
    }
    if (job.state === 'done') return job.result;
    throw new Error(job.error ?? `the ${job.type} job failed`);
  }

  private async *bodyOf(reply: IncomingMessage): AsyncGenerator<Buffer> {
    try {
      yield* reply;
    } catch (error) {
      throw this.connectionError(error as NodeJS.ErrnoException);
    }
  }

  private send<T>(
    method: string,
    path: string,
    { query = {}, json, body }: AdminRequest,
    onReply: (reply: IncomingMessage) => Promise<T>,
  ): Promise<T> {
    const url = new URL(path, this.url);
    for (const [name, value] of Object.entries(query)) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    const outgoing = request(url, {
      method,
      agent: false,
      headers: {
        authorization: `Bearer ${this.token}`,
        // Without it, a service that answers early closes on the unsent body, and its reply is lost.
        connection: 'keep-alive',
        ...(json !== undefined && { 'content-type': 'application/json' }),
        ...(body && { 'content-type': 'application/octet-stream' }),
      },
    });
    return new Promise<T>((resolve, reject) => {
      outgoing.on('error', (error) => reject(this.connectionError(error)));
      outgoing.on('response', (reply) => resolve(onReply(reply)));
      if (body) body.on('error', reject).pipe(outgoing);
      else outgoing.end(json === undefined ? undefined : JSON.stringify(json));
    }).finally(() => {
      outgoing.destroy();
      body?.destroy();
    });
  }

  private connectionError(cause: NodeJS.ErrnoException): Error {
    const message =
      cause.code === 'ECONNREFUSED'
        ? `nothing answers at ${this.url}: is \`skein up\` or \`skein serve\` running?`
        : `lost the connection to the service at ${this.url}: ${cause.message}`;
    return new Error(message, { cause });
  }
}

function errorMessage(text: string): string | undefined {
  try {
    return (JSON.parse(text) as { errors: { message: string }[] }).errors[0]?.message;
  } catch {
    return undefined;
  }
}
