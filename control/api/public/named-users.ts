import { invalid } from '../../base/errors.js';
import { parseId } from '../../store/lists/list.js';
import { noSuchName, parseScreenName, SCREEN_NAME_RULE } from '../../social/users/names.js';
import type { User } from '../../social/users/users.js';
import { isShownAccount } from '../../social/visibility/accounts.js';
import type { Call } from '../http/route.js';

export const LOOKUP_LIMIT = 100;

async function idByName({ engine }: Call, screenName: string): Promise<bigint> {
  const [id] = await engine.users.idsByName([screenName]);
  if (id === undefined) throw noSuchName(screenName);
  return id;
}

/** The user given by id or, failing that, by name. */
export async function namedUser(
  call: Call,
  idParam = 'user_id',
  nameParam = 'screen_name',
): Promise<bigint | undefined> {
  const id = call.params.id(idParam);
  if (id !== undefined) return id;
  const screenName = call.params.parsed(nameParam, SCREEN_NAME_RULE, parseScreenName);
  return screenName === undefined ? undefined : idByName(call, screenName);
}

export const namedUserOrCaller = async (call: Call): Promise<bigint> =>
  call.params.need('user_id', (await namedUser(call)) ?? call.caller.user);

/** The user named, or else the caller, provided that the caller may read that user's lists. */
export async function readableUser(call: Call, find = namedUserOrCaller): Promise<bigint> {
  call.caller.mustBeAdmitted();
  const user = await find(call);
  call.caller.mustRead('setting', user);
  return user;
}

/** For what is only ever the caller's own. */
export async function callerOnly(call: Call): Promise<bigint> {
  const self = call.caller.self();
  call.caller.mustRead('owner', (await namedUser(call)) ?? self);
  return self;
}

/** An id, or else a screen name. */
export function parsePathUser(text: string): bigint | string {
  if (/^\d+$/.test(text)) {
    const id = parseId(text);
    if (id === undefined) throw invalid('The id in the path is above 2^63-1.');
    return id;
  }
  const screenName = parseScreenName(text);
  if (screenName === undefined) throw invalid(`A name in the path must be ${SCREEN_NAME_RULE}.`);
  return screenName;
}

export async function userInPath(call: Call, text: string): Promise<bigint> {
  const user = parsePathUser(text);
  return typeof user === 'bigint' ? user : idByName(call, user);
}

/** For lookups: each user once, and unknown names and withheld accounts left out. */
export async function namedUsers({ engine, params }: Call): Promise<User[]> {
  const ids = params.ids('user_id', LOOKUP_LIMIT);
  const names = params.texts('screen_name', LOOKUP_LIMIT);
  params.need('user_id', ids ?? names);
  if ((ids?.length ?? 0) + (names?.length ?? 0) > LOOKUP_LIMIT) {
    throw invalid(`A lookup takes at most ${String(LOOKUP_LIMIT)} users.`);
  }
  const named = await engine.users.idsByName(
    (names ?? []).map(
      (name) =>
        parseScreenName(name) ?? params.refuse('screen_name', `must be ${SCREEN_NAME_RULE}`),
    ),
  );
  const distinct = new Set([...(ids ?? []), ...named.flatMap((id) => id ?? [])]);
  return (await engine.users.load([...distinct])).filter(isShownAccount);
}
