// The ways in which a request names users.
import { invalid } from '../../base/errors.js';
import { noSuchName, parseScreenName, SCREEN_NAME_RULE } from '../../social/users/names.js';
import type { User, Users } from '../../social/users/users.js';
import { isShownAccount } from '../../social/visibility/accounts.js';
import type { Readers } from '../../social/visibility/viewer.js';
import { parseId } from '../../store/lists/list.js';
import { need, type Parsed } from '../routing/given.js';
import { appId, list, parsed, text, unlisted } from '../routing/params.js';
import type { Call } from '../routing/route.js';
import { APP_ID } from '../routing/shapes.js';

export const LOOKUP_LIMIT = 100;

export const screenName = parsed(SCREEN_NAME_RULE, parseScreenName);

export const namedUser = {
  user_id: appId.optional(),
  screen_name: screenName
    .optional()
    .describe('In place of user_id. A read that names nobody means the caller.'),
};

export const namedUsers = {
  user_id: list(appId, LOOKUP_LIMIT).optional(),
  screen_name: list(text, LOOKUP_LIMIT).optional(),
};

/** The access and the parameters of a route that reads one user's list or timeline. */
export const READ_BY = {
  setting: { access: 'reader', params: namedUser },
  // To name another user is refused, not ignored.
  owner: { access: 'user', params: unlisted(namedUser) },
  service: { access: 'service', params: namedUser },
} as const;

/** An id, or else a screen name. */
export const userInPath = text
  .transform((given): bigint | string => {
    const isId = /^\d+$/.test(given);
    const user = isId ? parseId(given) : parseScreenName(given);
    if (user !== undefined) return user;
    throw invalid(
      isId
        ? 'The id in the path is above 2^63-1.'
        : `A name in the path must be ${SCREEN_NAME_RULE}.`,
    );
  })
  .meta({
    [APP_ID]: true,
    description: 'An id. Under ids=number, a screen name unless all digits.',
  });

export async function idOfUser(users: Users, user: bigint | string): Promise<bigint> {
  if (typeof user === 'bigint') return user;
  const [found] = await users.idsByName([user]);
  if (found === undefined) throw noSuchName(user);
  return found;
}

/** The user given by id or, failing that, by name, or else `otherwise`. */
export const findUser = (users: Users, params: Parsed<typeof namedUser>, otherwise?: bigint) =>
  idOfUser(users, need('user_id', params.user_id ?? params.screen_name ?? otherwise));

/** The user named, or else the caller, provided that the caller is one of that user's `readers`. */
export async function findOwner(
  users: Users,
  { params, caller }: Call<typeof namedUser>,
  readers: Readers,
): Promise<bigint> {
  const owner = await findUser(users, params, caller.user);
  caller.mustRead(readers, owner);
  return owner;
}

function checkedName(name: string): string {
  const checked = parseScreenName(name);
  if (checked === undefined) throw invalid(`screen_name must be ${SCREEN_NAME_RULE}.`);
  return checked;
}

/** For lookups: each user once, and unknown names left out. */
export async function findUserIds(
  users: Users,
  params: Parsed<typeof namedUsers>,
): Promise<bigint[]> {
  const { user_id: ids, screen_name: names } = params;
  need('user_id', ids ?? names);
  if ((ids?.length ?? 0) + (names?.length ?? 0) > LOOKUP_LIMIT) {
    throw invalid(`A lookup takes at most ${LOOKUP_LIMIT} users.`);
  }
  const named = await users.idsByName((names ?? []).map(checkedName));
  return [...new Set([...(ids ?? []), ...named.flatMap((one) => one ?? [])])];
}

/** The same, less those who are withheld. */
export const findUsers = async (users: Users, params: Parsed<typeof namedUsers>): Promise<User[]> =>
  (await users.load(await findUserIds(users, params))).filter(isShownAccount);
