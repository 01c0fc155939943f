import { z } from 'zod';
import { forbidden, notFound } from '../../base/errors.js';
import type { HotLists } from '../../maintenance/warming/hot-lists.js';
import { listKey, type CuratedLists } from '../../social/curated/lists.js';
import {
  LONGEST_DESCRIPTION,
  LONGEST_LIST_NAME,
  MOST_LISTS,
  MOST_MEMBERS,
  type CuratedList,
} from '../../social/curated/store.js';
import { changeMembers, membersOf, updateList } from '../../social/curated/writes.js';
import { textAsStored } from '../../social/posts/post.js';
import type { User, Users } from '../../social/users/users.js';
import { mustBeActive } from '../../social/visibility/accounts.js';
import type { Asker } from '../../social/writes/asker.js';
import type { Writer } from '../../social/writes/writer.js';
import type { ListCache } from '../../store/lists/list-cache.js';
import { readPositions, readSummaries } from '../../store/lists/queries.js';
import type { Database } from '../../store/sql/database.js';
import type { Cards } from '../cards/cards.js';
import { twitterTime } from '../http/time.js';
import { json } from '../routing/answers.js';
import type { Parsed, Shape } from '../routing/given.js';
import { choice, count, id, textUpTo } from '../routing/params.js';
import { route, type Call } from '../routing/route.js';
import { idText, ownId, whole } from '../routing/shapes.js';
import { ACTIONS } from './edges.js';
import { cursors, paging } from './list-pages.js';
import { findUser, findUsers, namedUser, namedUsers } from './named-users.js';
import { timelineRoutes, type TimelineParts } from './timeline-pages.js';
import { UserJson, userJson } from './user-json.js';
import { readUserPage, userPage, userPaging } from './user-pages.js';

type Parts = {
  cards: Cards;
  curated: CuratedLists;
  users: Users;
  lists: ListCache;
  writer: Writer;
  database: Database;
};

const LISTS_UNPAGED = 100;

const MODES = ['private', 'public'] as const;

const ListJson = z
  .object({
    id: ownId,
    id_str: idText,
    name: z.string(),
    description: z.string(),
    mode: z.enum(MODES),
    member_count: whole,
    created_at: z.string(),
    user: UserJson,
  })
  .meta({ id: 'List' });
type ListJson = z.infer<typeof ListJson>;

const named = { list_id: id };
const name = textUpTo(LONGEST_LIST_NAME)
  .refine((given) => given.trim() !== '', 'is empty')
  .transform(textAsStored);
const details = {
  description: textUpTo(LONGEST_DESCRIPTION).transform(textAsStored).optional(),
  mode: choice(MODES).optional().describe('private by default.'),
};

async function listsJson({ users, database }: Parts, lists: readonly CuratedList[]) {
  const [owners, members] = await Promise.all([
    users.load(lists.map(({ owner }) => owner)),
    readSummaries(
      database.reads,
      lists.map((list) => membersOf(list.id)),
    ),
  ]);
  return lists.map((list, at): ListJson => ({
    id: list.id,
    id_str: String(list.id),
    name: list.name,
    description: list.description,
    mode: list.isPublic ? 'public' : 'private',
    member_count: members[at]?.count ?? 0,
    created_at: twitterTime(list.createdMs),
    user: userJson(owners[at] as User),
  }));
}

const listJson = async (parts: Parts, list: CuratedList) =>
  (await listsJson(parts, [list]))[0] as ListJson;

/** A route by which an owner changes a list. It answers with the list as it then is, or last was. */
const changeRoute = <Params extends Shape>(
  stem: string,
  summary: string,
  params: Params,
  change: (
    list: CuratedList,
    params: Parsed<Params>,
    parts: Parts,
    asker: Asker,
  ) => Promise<ListJson | void>,
) =>
  route('POST', `/1.1/lists/${stem}.json`, {
    summary,
    access: 'writer',
    textIds: stem.startsWith('members/create') ? undefined : 'read',
    params: { ...named, ...params },
    answer: json(ListJson),
    async handle(call: Call<Params> & Call<typeof named>, parts: Parts) {
      const { caller } = call;
      mustBeActive(await parts.users.loadOne(caller.self()));
      const list = await parts.curated.find(call.params.list_id, caller);
      if (list.owner !== caller.self()) throw forbidden('Only its owner may change a list.');
      const last = await change(list, call.params, parts, caller);
      return last ?? listJson(parts, await parts.curated.find(list.id, caller));
    },
  });

const memberRoutes = ACTIONS.flatMap((action) => {
  const verb = action === 'create' ? 'Add' : 'Remove';
  return [
    changeRoute(
      `members/${action}`,
      `${verb} a list's member`,
      namedUser,
      async (list, params, parts, asker) => {
        await parts.writer.submit(
          changeMembers(list, action, [await findUser(parts.users, params)]),
          asker,
        );
      },
    ),
    changeRoute(
      `members/${action}_all`,
      `${verb} several members`,
      namedUsers,
      async (list, params, parts, asker) => {
        const users = await findUsers(parts.users, params);
        await parts.writer.submit(
          changeMembers(
            list,
            action,
            users.map((user) => user.id),
          ),
          asker,
        );
      },
    ),
  ];
});

export const curatedListRoutes = [
  route('POST', '/1.1/lists/create.json', {
    summary: 'Make a list',
    access: 'writer',
    params: { name, ...details },
    answer: json(ListJson),
    async handle({ params, caller }, parts: Parts) {
      const made = {
        name: params.name,
        description: params.description ?? '',
        isPublic: params.mode === 'public',
      };
      return listJson(parts, await parts.curated.create(caller.self(), made, caller));
    },
  }),

  changeRoute(
    'update',
    'Change a list',
    { name: name.optional(), ...details },
    (list, params, { writer }, asker) => {
      const isPublic = params.mode && params.mode === 'public';
      return writer.submit(
        updateList(list, { name: params.name, description: params.description, isPublic }),
        asker,
      );
    },
  ),

  changeRoute('destroy', 'Delete a list', {}, async (list, _params, parts, asker) => {
    const last = await listJson(parts, list);
    await parts.curated.destroy(list, asker);
    return last;
  }),

  ...memberRoutes,

  route('GET', '/1.1/lists/show.json', {
    summary: 'One list',
    access: 'reader',
    params: named,
    answer: json(ListJson),
    handle: async ({ params, caller }, parts: Parts) =>
      listJson(parts, await parts.curated.find(params.list_id, caller)),
  }),

  route('GET', '/1.1/lists/list.json', {
    summary: `A user's ${LISTS_UNPAGED} newest lists`,
    access: 'reader',
    params: namedUser,
    answer: json(z.array(ListJson)),
    async handle({ params, caller }, parts: Parts) {
      const owner = await findUser(parts.users, params, caller.user);
      const { lists } = await parts.curated.ownedBy(owner, caller, -1n, LISTS_UNPAGED);
      return listsJson(parts, lists);
    },
  }),

  route('GET', '/1.1/lists/ownerships.json', {
    summary: "A user's lists, newest first",
    access: 'reader',
    params: { ...namedUser, cursor: paging.cursor, count: count(20, MOST_LISTS) },
    answer: json(z.object({ lists: z.array(ListJson), ...cursors }).meta({ id: 'ListPage' })),
    async handle({ params, caller }, parts: Parts) {
      const owner = await findUser(parts.users, params, caller.user);
      const { lists, next, previous } = await parts.curated.ownedBy(
        owner,
        caller,
        params.cursor,
        params.count,
      );
      return {
        lists: await listsJson(parts, lists),
        next_cursor: Number(next),
        next_cursor_str: String(next),
        previous_cursor: Number(previous),
        previous_cursor_str: String(previous),
      };
    },
  }),

  route('GET', '/1.1/lists/members.json', {
    summary: "A list's members, latest first",
    access: 'reader',
    params: { ...named, ...userPaging(MOST_MEMBERS) },
    answer: userPage,
    handle: ({ params, caller }, parts: Parts) =>
      readUserPage(parts, membersOf(params.list_id), params, () =>
        parts.curated.find(params.list_id, caller),
      ),
  }),

  route('GET', '/1.1/lists/members/show.json', {
    summary: 'A user, if a member of the list',
    access: 'reader',
    params: { ...named, ...namedUser },
    answer: json(UserJson),
    async handle({ params, caller }, { curated, users, database }: Parts) {
      const member = await findUser(users, params, caller.user);
      const [position] = await readPositions(database.reads, [
        { ...membersOf(params.list_id), id: member },
      ]);
      await curated.find(params.list_id, caller);
      if (position === undefined) throw notFound('That user is not a member of this list.', 109);
      return userJson((await users.loadShown([member]))[0] as User);
    },
  }),

  ...timelineRoutes('/1.1/lists/statuses', {
    summary: "The posts of a list's members",
    access: 'reader',
    params: named,
    async find({ params, caller }, { curated, hot }: TimelineParts & Parts & { hot: HotLists }) {
      caller.mustReadOthers();
      const check = () => curated.find(params.list_id, caller);
      // Also first, since the read is costly.
      await check();
      hot.note(listKey(params.list_id));
      return { type: 'list', owner: params.list_id, check };
    },
  }),
];
