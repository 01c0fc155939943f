// A page of a list of users, with each user whole.
import { z } from 'zod';
import type { PageQuery } from '../../base/addon.js';
import type { ListRef } from '../../store/lists/list.js';
import { json } from '../routing/answers.js';
import { count } from '../routing/params.js';
import { whole } from '../routing/shapes.js';
import { cursors, paging, type ListParts } from './list-pages.js';
import { UserJson, userJson } from './user-json.js';

export const userPaging = (most: number) => ({ cursor: paging.cursor, count: count(20, most) });

export const userPage = json(
  z.object({ users: z.array(UserJson), ...cursors, total_count: whole }).meta({ id: 'UserPage' }),
);

/** `mustSee` is asked once the list is read, so nothing written after access closed can pass. */
export async function readUserPage(
  { lists, users }: Pick<ListParts, 'lists' | 'users'>,
  list: ListRef,
  query: Pick<PageQuery, 'cursor' | 'count'>,
  mustSee: () => Promise<unknown>,
) {
  const { ids, ...rest } = await lists.idPage(list, { cursor: query.cursor, count: query.count });
  await mustSee();
  return { users: (await users.load(ids)).map(userJson), ...rest };
}
