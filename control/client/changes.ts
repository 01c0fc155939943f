import { persist, type RetryOptions } from './retry.js';
import { call, DEFAULT_TIMEOUT_MS, type ClientOptions } from './transport.js';
import type { Change, ChangePage, Routes } from './types.js';

export interface ChangeOptions extends RetryOptions {
  /** The position of the last change handled. Without it, from when the iteration starts. */
  after?: string;
  /** The size of a page. */
  count?: number;
  /** How long each request waits at the head: 1 to 30, and 25 by default. */
  waitSeconds?: number;
}

const DEFAULT_WAIT_SECONDS = 25;

export async function* followChanges(
  client: ClientOptions,
  given: ChangeOptions,
): AsyncGenerator<Change, never> {
  const { count, waitSeconds: wait = DEFAULT_WAIT_SECONDS, signal = client.signal } = given;
  if (!(wait >= 1 && wait <= 30)) throw new RangeError('waitSeconds must be from 1 to 30.');
  const timeoutMs = (client.timeoutMs ?? DEFAULT_TIMEOUT_MS) + wait * 1000;
  const read = (query: Routes['GET changes']['params']) =>
    persist(() => call({ ...client, signal, timeoutMs }, 'GET changes', query), {
      ...given,
      signal,
    }) as Promise<ChangePage>;
  // "From now" is asked apart, since a wait that failed would be repeated from a later now.
  let after = given.after ?? (await read({})).next;
  for (;;) {
    const { changes, next } = await read({ after, count, wait: Math.ceil(wait) });
    for (const change of changes) {
      signal?.throwIfAborted();
      yield change;
    }
    after = next;
  }
}
