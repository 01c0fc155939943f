import { drained } from '../harness/posts.js';

/**
 * Makes a recorded call: a read of `route`, a write to it (`form`), an admin call, or an admin `job`.
 * Gives {status, body}. What the call sets off has ended by then.
 */
export async function answerOf(stack, { as, route, query, form, admin, method, job, body }) {
  if (job) {
    const { state, result } = await stack.job(`/admin/${job}`, { query, body });
    await drained(stack);
    return { status: state, body: { added: result?.added ?? null } };
  }
  if (method === 'POST') {
    const { status } = await stack.admin.post(`/admin/${admin}`);
    await drained(stack);
    return { status };
  }
  const reply = admin
    ? await stack.admin.get(`/admin/${admin}`, { query })
    : await stack[form ? 'post' : 'get'](`/1.1/${route}.json`, { as, query, form });
  if (form) await drained(stack);
  return { status: reply.status, body: reply.json };
}
