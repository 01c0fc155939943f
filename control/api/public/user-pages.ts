// A page of a list of users, with each user whole.
import { z } from 'zod';
import type { PageQuery } from '../../base/addon.js';
import type { ListRef } from '../../store/lists/list.js';
import type { Cards } from '../cards/cards.js';
import { page } from '../routing/answers.js';
import { count } from '../routing/params.js';
import { whole } from '../routing/shapes.js';
import { cursors, paging, type ListParts } from './list-pages.js';
import { UserJson } from './user-json.js';

export const userPaging = (most: number) => ({ cursor: paging.cursor, count: count(20, most) });

export const userPage = page(
  z.object({ users: z.array(UserJson), ...cursors, total_count: whole }).meta({ id: 'UserPage' }),
);

/** `mustSee` is asked once the list is read, so nothing written after access closed can pass. */
export async function readUserPage(
  { lists, cards }: Pick<ListParts, 'lists'> & { cards: Cards },
  list: ListRef,
  query: Pick<PageQuery, 'cursor' | 'count'>,
  mustSee: () => Promise<unknown>,
) {
  const { ids, ...rest } = await lists.idPage(list, { cursor: query.cursor, count: query.count });
  await mustSee();
  const frame = {
    next: BigInt(rest.next_cursor_str),
    previous: BigInt(rest.previous_cursor_str),
    total: rest.total_count,
  };
  return cards.renderUsers(await cards.store.users(ids), { frame });
}
