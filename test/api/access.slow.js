import t from 'tap';
import { startStack } from '../harness/stack.js';

const CALLERS = [undefined, 1, 2, 'service'];

/** The statuses for no token, the owner, another user and a service. */
const statuses = (stack, method, path) =>
  Promise.all(
    CALLERS.map(async (as) => {
      const headers = as === 'service' ? { 'x-skein-user': '3' } : {};
      return (await stack.http.request(method, path, { as, headers })).status;
    }),
  );

const policies = [
  { reads: 'public', writes: 'token', list: [200, 200, 200, 200], write: [401, 200, 200, 200] },
  { reads: 'token', writes: 'service', list: [401, 200, 200, 200], write: [401, 403, 403, 200] },
  { reads: 'owner', writes: 'service', list: [401, 200, 403, 200], write: [401, 403, 403, 200] },
];

for (const { reads, writes, list, write } of policies) {
  t.test(`reads=${reads}, writes=${writes}`, async (t) => {
    const stack = await startStack(t, { set: { reads, writes } });
    const asOwner = { as: 'service', headers: { 'x-skein-user': '1' } };
    const { json: status } = await stack.post('/1.1/statuses/update.json?status=x', asOwner);
    const expected = {
      'GET /1.1/followers/ids.json?user_id=1': list,
      'GET /friends/ids/1.xml': list,
      'GET /1.1/friendships/show.json?source_id=1&target_id=9': list,
      'GET /1.1/statuses/user_timeline.json?user_id=1': list,
      'GET /1.1/statuses/user_timeline/ids.json?user_id=1': list,
      'GET /1.1/friends/mutual_ids.json?user_id=1': list,
      [`GET /1.1/statuses/show.json?id=${status.id_str}`]: list,
      'POST /1.1/statuses/batch.json?posts=[]': [401, 403, 403, 200],
      'POST /1.1/statuses/update.json?status=x': write,
      'POST /1.1/blocks/create.json?user_id=8': write,
      'GET /1.1/users/show.json?user_id=1': [list[0], 200, 200, 200],
      'GET /1.1/friendships/lookup.json?user_id=1': [401, 200, 200, 200],
      'GET /1.1/idlists/likes/ids.json?owner_id=1': [401, 403, 403, 200],
      'POST /1.1/idlists/likes/add.json?owner_id=1&id=1': [401, 403, 403, 200],
      // The service here acts for a user, and the feed is nobody's to view.
      'GET /1.1/changes.json': [401, 403, 403, 403],
      'POST /1.1/friendships/batch.json?changes=[]': [401, 403, 403, 200],
      'POST /1.1/friendships/create.json?user_id=9': write,
      'POST /1.1/account/update_profile.json?name=x': write,
    };
    for (const pass of ['cold', 'warm']) {
      for (const [route, codes] of Object.entries(expected)) {
        t.strictSame(await statuses(stack, ...route.split(' ')), codes, `${route}, ${pass}`);
      }
    }
    const posing = { as: 2, headers: { 'x-skein-user': '1' } };
    t.equal((await stack.get('/1.1/followers/ids.json?user_id=1', posing)).status, 403);

    t.equal((await stack.get('/admin/status')).status, 404);
    t.equal(
      (await stack.admin.get('/admin/status', { token: stack.token('service') })).status,
      401,
    );
    t.equal((await stack.admin.get('/admin/status')).status, 200);
  });
}
