// Naming a user in a form, and showing who was found.
import type { Answer } from './api.js';
import { badge, element, find, prose } from './dom.js';

export type Account = Answer<'Account'>;

/** A text id may look like a name, so under `ids=text` the operator says which is meant. */
export function userQuery(card: string, field: string, [byId, byName]: [string, string]) {
  const typed = find<HTMLInputElement>(`${card} [name=${field}]`).value;
  const by = find<HTMLSelectElement>(`${card} .by`);
  if (typed === '') return {};
  if (by.hidden) return { [byId]: typed.trim() };
  return by.value === 'id' ? { [byId]: typed } : { [byName]: typed.trim().replace(/^@/, '') };
}

export const inWords = ({ id, screenName }: Pick<Account, 'id' | 'screenName'>): string =>
  screenName === null ? `user ${id}` : `@${screenName} (id ${id})`;

export function person(role: string, account: Account): HTMLElement {
  const { name, state, known } = account;
  return element(
    'div',
    'person',
    prose(`${role}${inWords(account)}`, 'strong'),
    name ? prose(name, 'quiet') : '',
    state === 'active' ? '' : badge('bad', state),
    account.protected ? badge('warn', 'protected') : '',
    known ? '' : badge('warn', 'Skein holds nothing of this id'),
  );
}
