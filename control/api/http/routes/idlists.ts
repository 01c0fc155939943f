import { invalid } from '../../../base/errors.js';
import { isApplicationKind } from '../../../store/lists/kinds.js';
import { type ListRef } from '../../../store/lists/list.js';
import { editIdList } from '../../../social/graph/id-lists.js';
import { inBothFormats, listPage } from '../page-query.js';
import { getPage, pathPart, postJson, type Call, type Route } from '../route.js';

const EDIT_LIMIT = 1000;

function namedList(call: Call): ListRef {
  call.caller.mustBeService();
  const kind = pathPart(call, 'kind');
  if (!isApplicationKind(kind)) throw invalid("A list's kind must be 1 to 32 of a-z and _.");
  return { kind, owner: call.params.need('owner_id', call.params.id('owner_id')) };
}

const editRoute = (action: 'add' | 'remove', outcome: string): Route =>
  postJson(`/1.1/idlists/:kind/${action}.json`, async (call) => {
    const list = namedList(call);
    const ids = call.params.need('id', call.params.ids('id', EDIT_LIMIT));
    if (ids.length === 0) call.params.refuse('id', 'is empty');
    const { changed, total } = await call.engine.writer.submit(editIdList(list, action, ids));
    return {
      kind: list.kind,
      owner_id: list.owner,
      owner_id_str: String(list.owner),
      [outcome]: changed,
      total_count: total,
    };
  });

export const idListRoutes = [
  getPage(inBothFormats('/1.1/idlists/:kind/ids'), (call) => {
    const list = namedList(call);
    const oldestFirst = call.params.choice('order', ['asc', 'desc']) === 'asc';
    return listPage(call, list, oldestFirst);
  }),
  editRoute('add', 'added'),
  editRoute('remove', 'removed'),
];
