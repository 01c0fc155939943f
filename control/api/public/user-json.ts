// Twitter's user objects.
import { z } from 'zod';
import type { User } from '../../social/users/users.js';
import { asNumber, asString, RawJson } from '../http/json.js';
import { appIdNumber, appIdText, whole } from '../routing/shapes.js';

export const IdentityJson = z.object({
  id: appIdNumber.describe('JavaScript rounds a number past 2^53: read id_str.'),
  id_str: appIdText,
  screen_name: z.string().nullable(),
  name: z.string().nullable(),
});

export const UserJson = IdentityJson.extend({
  followers_count: whole,
  friends_count: whole,
  statuses_count: whole,
  protected: z.boolean(),
  data: z.unknown().optional().describe("The application's own JSON."),
}).meta({ id: 'User' });

export const identityJson = (
  user: Pick<User, 'id' | 'screenName' | 'name'>,
): z.infer<typeof IdentityJson> => ({
  id: asNumber(user.id),
  id_str: asString(user.id),
  screen_name: user.screenName,
  name: user.name,
});

// Written out: spreading `identityJson` costs a page of statuses a twentieth of its time.
export const userJson = (user: User): z.infer<typeof UserJson> => ({
  id: asNumber(user.id),
  id_str: asString(user.id),
  screen_name: user.screenName,
  name: user.name,
  followers_count: user.followers,
  friends_count: user.friends,
  statuses_count: user.statuses,
  protected: user.protected,
  data: user.data === undefined ? undefined : new RawJson(user.data),
});
