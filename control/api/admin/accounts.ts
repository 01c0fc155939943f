import { z } from 'zod';
import { invalid } from '../../base/errors.js';
import type { Accounts } from '../../maintenance/accounts/accounts.js';
import { ACTIONS, type Action } from '../../maintenance/accounts/plans.js';
import { readStanding } from '../../maintenance/accounts/standing.js';
import type { Database } from '../../store/sql/database.js';
import { asString } from '../http/json.js';
import { json } from '../routing/answers.js';
import { route } from '../routing/route.js';
import { APP_ID, appIdText, ID_PATTERN } from '../routing/shapes.js';
import { startedJob } from './jobs.js';
import { pathId } from './path-id.js';

const STATES = Object.values(ACTIONS).flatMap(({ during, after }) => [during, after]);

const id = pathId(() => invalid("The user's id in the path must be from 0 to 2^63-1.")).meta({
  pattern: ID_PATTERN,
  [APP_ID]: true,
});

const actionRoute = (action: Action, summary: string) =>
  route('POST', `/admin/users/:id/${action}`, {
    summary,
    access: 'admin',
    params: { id },
    answer: startedJob,
    handle: ({ params }, { accounts }: { accounts: Accounts }) => accounts.start(params.id, action),
  });

export const accountRoutes = [
  route('GET', '/admin/users/:id', {
    summary: "An account's state",
    access: 'admin',
    params: { id },
    answer: json(
      z.object({ user: appIdText, state: z.enum(STATES), phase: z.string().nullable() }),
    ),
    async handle({ params }, { database }: { database: Database }) {
      const { state, phase = null } = await readStanding(database.reads, params.id);
      return { user: asString(params.id), state, phase };
    },
  }),
  actionRoute('suspend', 'Hide an account everywhere'),
  actionRoute('restore', 'Bring an account back, in its old places'),
  actionRoute('erase', 'Remove an account for good'),
];
