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

/** As `AppIds.showing`. */
export type Showing = (ids: bigint[]) => Promise<(id: bigint) => string>;

export async function linesOf(records: AccountRecord[], showing: Showing): Promise<string> {
  const values = records.flatMap((record) => Object.values(record).flat());
  const show = await showing(values.filter((value) => typeof value === 'bigint'));
  return jsonLines(records, (_field, value) => (typeof value === 'bigint' ? show(value) : value));
}
