// What the routes that page a list by cursor share.
import { z } from 'zod';
import type { PageQuery, RenderedPage } from '../../base/addon.js';
import type { HotLists } from '../../maintenance/warming/hot-lists.js';
import type { Users } from '../../social/users/users.js';
import type { Sight } from '../../social/visibility/sight.js';
import type { Viewer } from '../../social/visibility/viewer.js';
import type { KindRow } from '../../store/lists/kinds.js';
import type { ListCache } from '../../store/lists/list-cache.js';
import type { ListRef } from '../../store/lists/list.js';
import { GUARDED_KINDS } from '../../store/lists/queries.js';
import { formatOf } from '../http/respond.js';
import { page } from '../routing/answers.js';
import { count, cursor, flag } from '../routing/params.js';
import { route, type Call, type Route } from '../routing/route.js';
import { appIdNumber, appIdText, whole } from '../routing/shapes.js';
import { findOwner, READ_BY } from './named-users.js';

export type ListParts = { lists: ListCache; hot: HotLists; users: Users; sight: Sight };

const LARGEST_PAGE = 5000;

export const paging = {
  cursor: cursor.prefault('-1').describe("A page's next_cursor or previous_cursor."),
  count: count(LARGEST_PAGE, LARGEST_PAGE),
  stringify_ids: flag.optional(),
};

const cursorText = z.string().meta({ pattern: '^-?[0-9]+$' });

/** For a page that shows more than ids. */
export const cursors = {
  next_cursor: whole.describe('0 at the end.'),
  next_cursor_str: cursorText,
  previous_cursor: whole,
  previous_cursor_str: cursorText,
};

const IdPage = z.object({
  ids: z.array(z.union([appIdNumber, appIdText])).describe('Strings with stringify_ids.'),
  ...cursors,
  total_count: whole,
});

const XmlIdPage = z
  .object({
    ids: z
      .array(appIdText.meta({ ...appIdText.meta(), xml: { name: 'id' } }))
      .meta({ xml: { wrapped: true } }),
    next_cursor: whole,
    previous_cursor: whole,
  })
  .meta({ id: 'XmlIdPage', xml: { name: 'id_list' } });

export const idPage = page(IdPage.meta({ id: 'IdPage' }), XmlIdPage);

/** It has no total if that is skipped. */
export const matchPage = page(
  IdPage.partial({ total_count: true }).meta({ id: 'MatchPage' }),
  XmlIdPage,
);

export const inBothFormats = (...stems: string[]): string[] =>
  stems.flatMap((stem) => [`${stem}.json`, `${stem}.xml`]);

export function pageQuery(
  { params, request, ids }: Call<typeof paging>,
  oldestFirst = false,
): PageQuery {
  const jsonStyle = params.stringify_ids ? 'strings' : 'numbers';
  const style = formatOf(request) === 'xml' ? 'xml' : jsonStyle;
  return { cursor: params.cursor, count: params.count, oldestFirst, style, texts: ids.areText };
}

export async function readPage(
  { lists, hot, sight }: ListParts,
  list: ListRef,
  query: PageQuery,
  viewer: Viewer,
): Promise<RenderedPage> {
  hot.note(list);
  const rendered = await lists.page(list, query);
  if (GUARDED_KINDS.includes(list.kind)) await sight.mustSee(viewer, list.owner);
  return rendered;
}

/** A user's list of this kind, for those whom the kind's row admits. */
export function listPageRoute(
  { name, letter, readers }: KindRow,
  paths: string[],
  about: Pick<Route, 'summary' | 'module'>,
) {
  if (readers === 'nobody') throw new Error(`Nobody may page ${name}`);
  return route('GET', paths, {
    ...about,
    access: READ_BY[readers].access,
    params: { ...READ_BY[readers].params, ...paging },
    answer: idPage,
    async handle(call, parts: ListParts) {
      const owner = await findOwner(parts.users, call, readers);
      return readPage(parts, { kind: letter, owner }, pageQuery(call), call.caller);
    },
  });
}
