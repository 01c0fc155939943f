import { z } from 'zod';
import { LONGEST_NAME } from '../../social/users/names.js';
import type { Privacy } from '../../social/graph/privacy.js';
import { LARGEST_PROFILE_DATA, type ProfileWriter } from '../../social/users/profile-writer.js';
import type { Users } from '../../social/users/users.js';
import { withheldFromReads, withheldFromWrites } from '../../store/lists/withheld.js';
import { live } from '../cards/card.js';
import type { Cards } from '../cards/cards.js';
import { json, page } from '../routing/answers.js';
import { need } from '../routing/given.js';
import { flag, ownJson, textUpTo } from '../routing/params.js';
import { route } from '../routing/route.js';
import { findUser, findUserIds, namedUser, namedUsers, screenName } from './named-users.js';
import { UserJson, userJson } from './user-json.js';

type Parts = { users: Users; cards: Cards; profileWriter: ProfileWriter; privacy: Privacy };

export const userRoutes = [
  route('GET', '/1.1/users/show.json', {
    summary: 'One user',
    access: 'reader',
    params: namedUser,
    answer: page(UserJson),
    module: 'skein_cards users',
    async handle({ params, caller, ids }, { users, cards }: Parts) {
      const id = await findUser(users, params, caller.user);
      const found = await cards.store.users([id], ids.named);
      if (!found.every(live)) throw withheldFromReads(id);
      return cards.renderUsers(found, { single: true });
    },
  }),

  // Twitter's clients send long lookups as POST.
  route(['GET', 'POST'], '/1.1/users/lookup.json', {
    summary: 'Several users',
    access: 'reader',
    params: namedUsers,
    answer: page(z.array(UserJson)),
    module: 'skein_cards users',
    async handle({ params, ids }, { users, cards }: Parts) {
      const found = await cards.store.users(await findUserIds(users, params), ids.named);
      return cards.renderUsers(found.filter(live));
    },
  }),

  route('GET', '/1.1/account/verify_credentials.json', {
    summary: 'The caller',
    access: 'user',
    answer: page(UserJson),
    module: 'skein_cards caller',
    async handle({ caller, ids }, { cards }: Parts) {
      const found = await cards.store.users([caller.self()], ids.named);
      if (!found.every(live)) throw withheldFromWrites(caller.self());
      return cards.renderUsers(found, { single: true });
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
      await profileWriter.update(caller.self(), profile, caller);
      if (profile.protected !== undefined) await privacy.follow(caller.self());
      return userJson(await users.loadOne(caller.self()));
    },
  }),
];
