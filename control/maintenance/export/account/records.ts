import { jsonLines } from '../long-read.js';

/**
 * One line of an account's export. A bigint is one of the application's ids: a user's, an id list's
 * or an external one. Skein's own ids, of posts and curated lists, are strings already.
 */
export interface AccountRecord {
  type: string;
  [field: string]: bigint | string | number | boolean | bigint[] | string[] | null;
}

export type Records = AsyncIterable<AccountRecord[]>;

export const timeOf = (ms: number | string): string => new Date(Number(ms)).toISOString();

/** The one place where the application's ids become text. */
const applicationId = (id: bigint): string => String(id);

export const linesOf = (records: AccountRecord[]): string =>
  jsonLines(records, (_field, value) => (typeof value === 'bigint' ? applicationId(value) : value));
