import { z } from 'zod';
import { LONGEST_NAME } from '../../social/users/names.js';
import type { Privacy } from '../../social/graph/privacy.js';
import { LARGEST_PROFILE_DATA, type ProfileWriter } from '../../social/users/profile-writer.js';
import type { User, Users } from '../../social/users/users.js';
import { mustBeActive } from '../../social/visibility/accounts.js';
import { json } from '../routing/answers.js';
import { need } from '../routing/given.js';
import { flag, ownJson, textUpTo } from '../routing/params.js';
import { route } from '../routing/route.js';
import { findUser, findUsers, namedUser, namedUsers, screenName } from './named-users.js';
import { UserJson, userJson } from './user-json.js';

type Parts = { users: Users; profileWriter: ProfileWriter; privacy: Privacy };

export const userRoutes = [
  route('GET', '/1.1/users/show.json', {
    summary: 'One user',
    access: 'reader',
    params: namedUser,
    answer: json(UserJson),
    async handle({ params, caller }, { users }: Parts) {
      const [user] = await users.loadShown([await findUser(users, params, caller.user)]);
      return userJson(user as User);
    },
  }),

  // Twitter's clients send long lookups as POST.
  route(['GET', 'POST'], '/1.1/users/lookup.json', {
    summary: 'Several users',
    access: 'reader',
    params: namedUsers,
    answer: json(z.array(UserJson)),
    handle: async ({ params }, { users }: Parts) => (await findUsers(users, params)).map(userJson),
  }),

  route('GET', '/1.1/account/verify_credentials.json', {
    summary: 'The caller',
    access: 'user',
    answer: json(UserJson),
    async handle({ caller }, { users }: Parts) {
      const user = await users.loadOne(caller.self());
      mustBeActive(user);
      return userJson(user);
    },
  }),

  route('POST', '/1.1/account/update_profile.json', {
    summary: "Change the caller's profile",
    access: 'writer',
    params: {
      screen_name: screenName.optional(),
      name: textUpTo(LONGEST_NAME).optional(),
      protected: flag.optional(),
      data: ownJson(LARGEST_PROFILE_DATA)
        .optional()
        .describe(
          'The application\'s own JSON, up to 1 KiB. A string is read as JSON text: "null" removes it.',
        ),
    },
    answer: json(UserJson),
    async handle({ params, caller }, { users, profileWriter, privacy }: Parts) {
      const profile = {
        screenName: params.screen_name,
        name: params.name,
        protected: params.protected,
        data: params.data?.trim(),
      };
      need(
        'screen_name, name, protected or data',
        Object.values(profile).find((given) => given !== undefined),
      );
      await profileWriter.update(caller.self(), profile);
      if (profile.protected !== undefined) await privacy.follow(caller.self());
      return userJson(await users.loadOne(caller.self()));
    },
  }),
];
