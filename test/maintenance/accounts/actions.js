import assert from 'node:assert/strict';
import { succeeded } from '../../harness/graph.js';

/** Suspends, restores or erases, to the job's end. */
export async function change(stack, action, user) {
  const job = await stack.job(`/admin/users/${user}/${action}`);
  assert.equal(job.state, 'done', job.error);
  return job;
}

export const standingOf = async (stack, user) =>
  succeeded(await stack.admin.get(`/admin/users/${user}`)).json;

export async function assertVerified(stack) {
  const { result, error } = await stack.job('/admin/verify');
  assert.deepEqual(result?.examples, [], error);
}
