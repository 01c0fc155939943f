import { LONGEST_NAME, parseScreenName, SCREEN_NAME_RULE } from '../../social/users/names.js';
import type { User } from '../../social/users/users.js';
import { namedUserOrCaller, namedUsers } from './named-users.js';
import { getJson, postJson, type Call } from '../http/route.js';
import { userJson } from './user-json.js';

async function show(call: Call): Promise<object> {
  call.caller.mustBeAdmitted();
  const [user] = await call.engine.users.loadShown([await namedUserOrCaller(call)]);
  return userJson(user as User);
}

async function lookup(call: Call): Promise<object> {
  call.caller.mustBeAdmitted();
  return (await namedUsers(call)).map(userJson);
}

async function updateProfile({ caller, engine, params }: Call): Promise<object> {
  const id = caller.writer();
  const screenName = params.parsed('screen_name', SCREEN_NAME_RULE, parseScreenName);
  const name = params.text('name', LONGEST_NAME);
  params.need('screen_name or name', screenName ?? name);
  await engine.users.updateProfile(id, { screenName, name });
  return userJson(await engine.users.loadOne(id));
}

export const userRoutes = [
  getJson('/1.1/users/show.json', show),
  getJson('/1.1/users/lookup.json', lookup),
  // Twitter's clients send long lookups as POST.
  postJson('/1.1/users/lookup.json', lookup),
  postJson('/1.1/account/update_profile.json', updateProfile),
];
