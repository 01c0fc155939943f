import type { Status, User } from './types.js';

/** Puts each `NAME_str` in the place of `NAME`, which JSON.parse may have rounded. */
export function exact<T>(reply: unknown): T {
  const fields = { ...(reply as Record<string, unknown>) };
  for (const name of Object.keys(fields).filter((key) => key.endsWith('_str'))) {
    fields[name.slice(0, -'_str'.length)] = fields[name];
    delete fields[name];
  }
  return fields as T;
}

/** Leaves `data` alone: its names are the application's. */
export function exactStatus(reply: unknown): Status {
  const status = exact<Status>(reply);
  status.user = exact<User>(status.user);
  if (status.retweeted_status) status.retweeted_status = exactStatus(status.retweeted_status);
  return status;
}
