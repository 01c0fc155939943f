import { SkeinError } from './error.js';
import type { Status } from './types.js';

export const RESPOND_ASYNC = { Prefer: 'respond-async' };

export type Outcome =
  | { state: 'pending'; ticket: string }
  /** `statuses` is parallel to `ids`, with null for a post that was deleted or withheld since. */
  | { state: 'posted'; ids: string[]; statuses: (Status | null)[] }
  /** With the error that a direct post would have thrown. */
  | { state: 'refused'; error: SkeinError };

type Reply =
  | { state: 'pending'; ticket: string }
  | { state: 'refused'; http_status: number; errors: [{ code: number; message: string }] }
  | { state: 'posted'; ids: string[]; status?: Status | null; results?: (Status | null)[] }
  // From a service with no broker: a status, or a batch's results.
  | { state?: undefined; results?: Status[] };

export function outcomeOf(body: unknown): Outcome {
  const reply = body as Reply;
  switch (reply.state) {
    case 'pending':
      return { state: 'pending', ticket: reply.ticket };
    case 'refused': {
      const [{ code, message }] = reply.errors;
      return { state: 'refused', error: new SkeinError(message, reply.http_status, { code }) };
    }
    case 'posted':
      return { state: 'posted', ids: reply.ids, statuses: reply.results ?? [reply.status ?? null] };
    default: {
      const statuses = reply.results ?? [body as Status];
      return { state: 'posted', ids: statuses.map(({ id }) => id), statuses };
    }
  }
}
