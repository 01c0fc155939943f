import { intersectionPage, type Intersection } from '../../store/lists/intersection.js';
import { Kind, type ListRef } from '../../store/lists/list.js';
import { readableUser, userInPath } from './named-users.js';
import { inBothFormats, listPage, pageQuery } from './list-pages.js';
import { getPage, pathPart, type Call, type Route } from '../http/route.js';

const followers = (owner: bigint): ListRef => ({ kind: Kind.followers, owner });
const friends = (owner: bigint): ListRef => ({ kind: Kind.friends, owner });

function pageRoute(kind: string, stem: string, find?: (call: Call) => Promise<bigint>): Route {
  return getPage([`/1.1${stem}`, stem].flatMap(inBothFormats), async (call) =>
    listPage(call, { kind, owner: await readableUser(call, find) }),
  );
}

function intersectionRoute(stem: string, lists: (user: bigint, call: Call) => Intersection): Route {
  return getPage(inBothFormats(stem), async (call) => {
    const both = lists(await readableUser(call), call);
    return intersectionPage(call.engine.database, both, pageQuery(call), call.caller.user);
  });
}

export const followListRoutes = [
  ...(['followers', 'friends'] as const).flatMap((name) => [
    pageRoute(Kind[name], `/${name}/ids`),
    pageRoute(Kind[name], `/${name}/ids/:user`, (call) => userInPath(call, pathPart(call, 'user'))),
  ]),
  intersectionRoute('/1.1/followers/known_ids', (user, { caller }) => [
    followers(user),
    friends(caller.self()),
  ]),
  intersectionRoute('/1.1/friends/mutual_ids', (user) => [friends(user), followers(user)]),
];
