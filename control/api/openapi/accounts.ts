import { ACTIONS } from '../../maintenance/accounts/plans.js';
import type { Operations } from './operation.js';
import { choice, id, object, orNull, ref, text } from './shapes.js';

const states = Object.values(ACTIONS).flatMap(({ during, after }) => [during, after]);
const job = { params: { id }, status: 202, reply: object({ job: ref('Job') }) };

export const accountOperations: Operations = {
  'GET /admin/users/{id}': {
    summary: "An account's state",
    params: { id },
    reply: object({ user: text, state: choice(...states), phase: orNull(text) }),
  },
  'POST /admin/users/{id}/suspend': { summary: 'Hide an account everywhere', ...job },
  'POST /admin/users/{id}/restore': { summary: 'Bring an account back, in its old places', ...job },
  'POST /admin/users/{id}/erase': { summary: 'Remove an account for good', ...job },
};
