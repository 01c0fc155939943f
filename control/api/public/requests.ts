// What a protected account does about its followers.
import type { Follows } from '../../social/graph/follows.js';
import type { Users } from '../../social/users/users.js';
import type { Asker } from '../../social/writes/asker.js';
import type { Edge } from '../../store/lists/edges.js';
import { KINDS } from '../../store/lists/kinds.js';
import { json } from '../routing/answers.js';
import { route } from '../routing/route.js';
import { inBothFormats, listPageRoute } from './list-pages.js';
import { findUser, namedUser } from './named-users.js';
import { UserJson, userJson } from './user-json.js';

/** It answers with the user named, whose edge leads to the caller. */
const followerRoute = (
  stem: string,
  summary: string,
  act: (follows: Follows, edge: Edge, asker: Asker) => Promise<void>,
) =>
  route('POST', `/1.1/${stem}.json`, {
    summary,
    access: 'writer',
    textIds: 'read',
    params: namedUser,
    answer: json(UserJson),
    async handle({ params, caller }, { users, follows }: { users: Users; follows: Follows }) {
      const source = await findUser(users, params);
      await act(follows, { source, target: caller.self() }, caller);
      return userJson(await users.loadOne(source));
    },
  });

export const requestRoutes = [
  listPageRoute(KINDS['incoming-requests'], inBothFormats('/1.1/friendships/incoming'), {
    summary: 'Those who have asked to follow the caller',
  }),
  listPageRoute(KINDS['outgoing-requests'], inBothFormats('/1.1/friendships/outgoing'), {
    summary: 'Those whom the caller has asked to follow',
  }),
  followerRoute('friendships/accept', 'Accept a request', (follows, edge, asker) =>
    follows.answer(edge, true, asker),
  ),
  followerRoute('friendships/deny', 'Deny a request', (follows, edge, asker) =>
    follows.answer(edge, false, asker),
  ),
  followerRoute('followers/destroy', 'Remove a follower', (follows, edge, asker) =>
    follows.removeFollower(edge, asker),
  ),
];
