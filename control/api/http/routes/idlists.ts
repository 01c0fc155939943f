import { invalid } from '../../../base/errors.js';
import { isApplicationKind } from '../../../store/lists/kinds.js';
import { type ListRef } from '../../../store/lists/list.js';
import { editIdList } from '../../../social/graph/id-lists.js';
import { inBothFormats, listPage } from '../../public/list-pages.js';
import { getPage, pathPart, type Call } from '../route.js';

function namedList(call: Call): ListRef {
  call.caller.mustBeService();
  const kind = pathPart(call, 'kind');
  if (!isApplicationKind(kind)) throw invalid("A list's kind must be 1 to 32 of a-z and _.");
  return { kind, owner: call.params.need('owner_id', call.params.id('owner_id')) };
}

export const idListRoutes = [
  getPage(inBothFormats('/1.1/idlists/:kind/ids'), (call) => {
    const list = namedList(call);
    const oldestFirst = call.params.choice('order', ['asc', 'desc']) === 'asc';
    return listPage(call, list, oldestFirst);
  }),
];
