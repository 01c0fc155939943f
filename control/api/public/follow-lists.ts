import type { Users } from '../../social/users/users.js';
import type { Sight } from '../../social/visibility/sight.js';
import type { Intersection, Intersections } from '../../store/lists/intersection.js';
import { KINDS } from '../../store/lists/kinds.js';
import { Kind, type ListRef } from '../../store/lists/list.js';
import type { Cards } from '../cards/cards.js';
import { flag } from '../routing/params.js';
import { route, type Call } from '../routing/route.js';
import {
  idPage,
  inBothFormats,
  listPageRoute,
  matchPage,
  pageQuery,
  paging,
  readPage,
  type ListParts,
} from './list-pages.js';
import { findOwner, idOfUser, namedUser, userInPath } from './named-users.js';
import { readUserPage, userPage, userPaging } from './user-pages.js';

type Parts = { users: Users; intersections: Intersections; sight: Sight };

const MOST_USERS = 200;

const matchPaging = {
  ...paging,
  skip_total: flag
    .optional()
    .describe('Leaves out total_count, which is costly on two long lists.'),
};

const followers = (owner: bigint): ListRef => ({ kind: Kind.followers, owner });
const friends = (owner: bigint): ListRef => ({ kind: Kind.friends, owner });

const alsoUnversioned = (stem: string) => inBothFormats(`/1.1${stem}`, stem);

/** The first of the lists is the user's whom the caller must see. Also asked first, since the read is costly. */
async function intersect(
  call: Call<typeof matchPaging>,
  { intersections, sight }: Parts,
  lists: Intersection,
) {
  const { caller } = call;
  await sight.mustSee(caller, lists[0].owner);
  const query = pageQuery(call);
  const uncounted = call.params.skip_total === true || query.style === 'xml';
  const rendered = await intersections.page(lists, { ...query, uncounted }, caller.user);
  await sight.mustSee(caller, lists[0].owner);
  return rendered;
}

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
        return readPage(parts, { kind: Kind[name], owner }, pageQuery(call), call.caller);
      },
    }),
    route('GET', `/1.1/${name}/list.json`, {
      summary: `${summary}, as whole users`,
      access: 'reader',
      params: { ...namedUser, ...userPaging(MOST_USERS) },
      answer: userPage,
      module: about.module,
      async handle(call, parts: ListParts & { cards: Cards }) {
        const list = { kind: Kind[name], owner: await findOwner(parts.users, call, 'setting') };
        parts.hot.note(list);
        return readUserPage(parts, list, call.params, () =>
          parts.sight.mustSee(call.caller, list.owner),
        );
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
    params: { ...namedUser, ...matchPaging },
    answer: matchPage,
    async beforeRefusal(call, { users }: Parts) {
      call.caller.mustBeAdmitted();
      await findOwner(users, call, 'setting');
    },
    async handle(call, parts: Parts) {
      const user = await findOwner(parts.users, call, 'setting');
      return intersect(call, parts, [followers(user), friends(call.caller.self())]);
    },
  }),

  route('GET', inBothFormats('/1.1/friends/mutual_ids'), {
    summary: 'Those who follow a user back',
    access: 'reader',
    params: { ...namedUser, ...matchPaging },
    answer: matchPage,
    async handle(call, parts: Parts) {
      const user = await findOwner(parts.users, call, 'setting');
      return intersect(call, parts, [friends(user), followers(user)]);
    },
  }),
];
