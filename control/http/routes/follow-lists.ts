import { Kind } from '../../lists/list.js';
import { namedUserOrCaller, userInPath } from '../named-users.js';
import { inBothFormats, pageQuery } from '../page-query.js';
import { getPage, pathPart, type Call, type Route } from '../route.js';

function pageRoute(kind: string, stem: string, ownerOf: (call: Call) => Promise<bigint>): Route {
  return getPage([`/1.1${stem}`, stem].flatMap(inBothFormats), async (call) => {
    call.caller.mayRead();
    const query = pageQuery(call);
    const owner = await ownerOf(call);
    call.caller.mustReadListsOf(owner);
    return call.engine.lists.page({ kind, owner }, query);
  });
}

export const followListRoutes = (['followers', 'friends'] as const).flatMap((name) => [
  pageRoute(Kind[name], `/${name}/ids`, namedUserOrCaller),
  pageRoute(Kind[name], `/${name}/ids/:user`, (call) => userInPath(call, pathPart(call, 'user'))),
]);
