// What the client's arguments are called in a request.
import type { Id, StatusRef, UserRef } from './types.js';

export const idOf = (user?: UserRef) => (typeof user === 'object' ? undefined : user);
export const nameOf = (user?: UserRef) => (typeof user === 'object' ? user.screen_name : undefined);
export const userParams = (user?: UserRef) => ({ user_id: idOf(user), screen_name: nameOf(user) });

export const statusParams = (status: StatusRef) =>
  typeof status === 'object' ? { external_id: status.external_id } : { id: status };

/** nginx takes a request line of 8 KB, and the rest of it needs room. */
const LONGEST_IDS_IN_URL = 6000;

/** A hundred text ids may be too long for one URL. */
export async function askInParts<T>(ids: Id[], ask: (ids: Id[]) => Promise<T[]>): Promise<T[]> {
  const { length } = new URLSearchParams({ ids: String(ids) }).toString();
  if (length <= LONGEST_IDS_IN_URL || !Array.isArray(ids) || ids.length === 1) return ask(ids);
  const distinct = [...new Map(ids.map((id) => [String(id), id])).values()];
  const first = distinct.splice(0, Math.ceil(distinct.length / 2));
  const found = await askInParts(first, ask);
  return distinct.length > 0 ? [...found, ...(await askInParts(distinct, ask))] : found;
}

/** As text, since the API would read a bare string as JSON text. */
export const withDataAsText = <Given extends { data?: unknown }>(given: Given) => ({
  ...given,
  data: JSON.stringify(given.data),
});
