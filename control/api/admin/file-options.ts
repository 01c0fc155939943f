// The import and export routes read their options whole, and so refuse any that they do not know.
import { parse } from 'node:querystring';
import type { Request } from 'express';
import { invalid } from '../../base/errors.js';
import { InputError } from '../../maintenance/import/input-error.js';

export const queryOf = (request: Request): Record<string, unknown> => ({
  ...parse(/\?(.*)/.exec(request.url)?.[1] ?? ''),
});

/** Makes a 400 of a fault in the options or the file. */
export async function refusingBadInput<T>(work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof InputError ? invalid(error.message) : error;
  }
}
