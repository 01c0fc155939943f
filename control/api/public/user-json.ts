import type { User } from '../../social/users/users.js';

export const userIdentity = (user: User): object => ({
  id: user.id,
  id_str: String(user.id),
  screen_name: user.screenName,
  name: user.name,
});

// Written out: spreading `userIdentity` costs a page of statuses a twentieth of its time.
export const userJson = (user: User): object => ({
  id: user.id,
  id_str: String(user.id),
  screen_name: user.screenName,
  name: user.name,
  followers_count: user.followers,
  friends_count: user.friends,
  statuses_count: user.statuses,
});
