import type { Users } from '../../social/users/users.js';
import { intersectionPage } from '../../store/lists/intersection.js';
import { KINDS } from '../../store/lists/kinds.js';
import { Kind, type ListRef } from '../../store/lists/list.js';
import type { Database } from '../../store/sql/database.js';
import { route } from '../routing/route.js';
import {
  idPage,
  inBothFormats,
  listPageRoute,
  pageQuery,
  paging,
  readPage,
  type ListParts,
} from './list-pages.js';
import { findOwner, idOfUser, namedUser, userInPath } from './named-users.js';

type Parts = { users: Users; database: Database };

const followers = (owner: bigint): ListRef => ({ kind: Kind.followers, owner });
const friends = (owner: bigint): ListRef => ({ kind: Kind.friends, owner });

const alsoUnversioned = (stem: string) => inBothFormats(`/1.1${stem}`, stem);

function sideRoutes(name: 'followers' | 'friends', summary: string) {
  const about = { summary, module: `skein_list ${name}` } as const;
  return [
    listPageRoute(KINDS[name], alsoUnversioned(`/${name}/ids`), about),
    route('GET', alsoUnversioned(`/${name}/ids/:user`), {
      ...about,
      access: 'reader',
      params: { user: userInPath, ...paging },
      answer: idPage,
      async handle(call, parts: ListParts) {
        const owner = await idOfUser(parts.users, call.params.user);
        call.caller.mustRead('setting', owner);
        return readPage(parts, { kind: Kind[name], owner }, pageQuery(call));
      },
    }),
  ];
}

export const followListRoutes = [
  ...sideRoutes('followers', "A user's followers"),
  ...sideRoutes('friends', 'Those whom a user follows'),

  route('GET', inBothFormats('/1.1/followers/known_ids'), {
    summary: "A user's followers whom the caller follows",
    access: 'user',
    params: { ...namedUser, ...paging },
    answer: idPage,
    async beforeRefusal(call, { users }: Parts) {
      call.caller.mustBeAdmitted();
      await findOwner(users, call, 'setting');
    },
    async handle(call, { users, database }: Parts) {
      const [user, self] = [await findOwner(users, call, 'setting'), call.caller.self()];
      return intersectionPage(database, [followers(user), friends(self)], pageQuery(call), self);
    },
  }),

  route('GET', inBothFormats('/1.1/friends/mutual_ids'), {
    summary: 'Those who follow a user back',
    access: 'reader',
    params: { ...namedUser, ...paging },
    answer: idPage,
    async handle(call, { users, database }: Parts) {
      const user = await findOwner(users, call, 'setting');
      const query = pageQuery(call);
      return intersectionPage(database, [friends(user), followers(user)], query, call.caller.user);
    },
  }),
];
