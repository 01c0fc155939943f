// The routes by which one user makes or ends an edge to another, such as a block or a mute.
import { z } from 'zod';
import type { Edges } from '../../social/graph/edges.js';
import type { Users } from '../../social/users/users.js';
import type { KindRow } from '../../store/lists/kinds.js';
import { json } from '../routing/answers.js';
import { route } from '../routing/route.js';
import { findUser, namedUser } from './named-users.js';
import { UserJson, userJson } from './user-json.js';

type EdgeParts = { users: Users; edges: Edges };

export const ACTIONS = ['create', 'destroy'] as const;

const STATES = {
  following: z.boolean().optional(),
  follow_request_sent: z.boolean().optional(),
  blocking: z.boolean().optional(),
  muting: z.boolean().optional(),
};

export const RelatedUserJson = UserJson.extend(STATES).meta({ id: 'RelatedUser' });

/** `state` is the field of the answer that tells whether the edge now stands. */
export const edgeRoutes = (kind: KindRow, stem: string, state: keyof typeof STATES) =>
  ACTIONS.map((action) =>
    route('POST', `${stem}/${action}.json`, {
      summary: `${action === 'create' ? 'Start' : 'Stop'} ${state} a user`,
      access: 'writer',
      textIds: action === 'create' ? undefined : 'read',
      params: namedUser,
      answer: json(RelatedUserJson),
      async handle({ params, caller }, { users, edges }: EdgeParts) {
        const target = await findUser(users, params);
        await edges.change(kind, [{ action, source: caller.self(), target }], caller);
        return { ...userJson(await users.loadOne(target)), [state]: action === 'create' };
      },
    }),
  );
