import type { z } from 'zod';
// As compiled, so that this project checks against the service's shapes and does not emit them.
import type * as shapes from '../../dist/api/admin/shapes.js';

export type Answer<Name extends keyof typeof shapes> = z.infer<(typeof shapes)[Name]>;

const TIMEOUT_MS = 15_000;

/** `status` is 0 if no answer came. */
export class Failure extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** JSON.parse would round an id that comes as a number, so long integers become strings. */
function parseExactly(text: string): unknown {
  const stringOrNumber = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g;
  return JSON.parse(
    text.replace(stringOrNumber, (token) => (/^-?\d{16,}$/.test(token) ? `"${token}"` : token)),
  );
}

function complaintIn(body: string): string | undefined {
  try {
    return (JSON.parse(body) as { errors: { message: string }[] }).errors[0]?.message;
  } catch {
    return undefined;
  }
}

/** The admin API. Paths are relative to /admin/. */
export class Api {
  constructor(private readonly token: string) {}

  async json<T>(path: string, init?: RequestInit): Promise<T> {
    return parseExactly(await this.text(path, init)) as T;
  }

  /** Gives what to tell the operator. */
  async startJob(path: string): Promise<string> {
    const { job } = await this.json<{ job: Answer<'Job'> }>(path, { method: 'POST' });
    return `Started: ${job.type}, ${job.subject}. See Jobs.`;
  }

  async text(path: string, init?: RequestInit): Promise<string> {
    const request: RequestInit = {
      headers: this.headers(),
      cache: 'no-store',
      signal: AbortSignal.timeout(TIMEOUT_MS),
      ...init,
    };
    let response, body;
    try {
      response = await fetch(path, request);
      body = await response.text();
    } catch {
      throw new Failure(0, 'The control service does not answer.');
    }
    if (response.ok) return body;
    const { status } = response;
    throw new Failure(status, complaintIn(body) ?? `The service is out of reach: HTTP ${status}.`);
  }

  private headers(): Headers {
    try {
      return new Headers({ Authorization: `Bearer ${this.token}` });
    } catch {
      throw new Failure(401, 'That is not the admin token.');
    }
  }
}
