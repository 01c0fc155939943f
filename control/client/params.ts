// What the client's arguments are called in a request.
import type { StatusRef, UserRef } from './types.js';

export const idOf = (user?: UserRef) => (typeof user === 'object' ? undefined : user);
export const nameOf = (user?: UserRef) => (typeof user === 'object' ? user.screen_name : undefined);
export const userParams = (user?: UserRef) => ({ user_id: idOf(user), screen_name: nameOf(user) });

export const statusParams = (status: StatusRef) =>
  typeof status === 'object' ? { external_id: status.external_id } : { id: status };

/** As text, since the API would read a bare string as JSON text. */
export const withDataAsText = <Given extends { data?: unknown }>(given: Given) => ({
  ...given,
  data: JSON.stringify(given.data),
});
