import type { ListRef } from '../../store/lists/list.js';
import type { PageQuery, RenderedPage } from '../../base/addon.js';
import { formatOf } from '../http/respond.js';
import type { Call } from '../http/route.js';

const LARGEST_PAGE = 5000;

export function pageQuery({ params, request }: Call, oldestFirst = false): PageQuery {
  const strings = params.flag('stringify_ids');
  return {
    cursor: params.cursor('cursor') ?? -1n,
    count: params.count('count', LARGEST_PAGE) ?? LARGEST_PAGE,
    oldestFirst,
    style: formatOf(request) === 'xml' ? 'xml' : strings ? 'strings' : 'numbers',
  };
}

export const inBothFormats = (stem: string): string[] => [`${stem}.json`, `${stem}.xml`];

export async function listPage(
  call: Call,
  list: ListRef,
  oldestFirst = false,
): Promise<RenderedPage> {
  const query = pageQuery(call, oldestFirst);
  call.engine.hot.note(list);
  return call.engine.lists.page(list, query);
}
