import t from 'tap';
import { fits } from '../harness/assert.js';
import { startStack, until } from '../harness/stack.js';

const stack = await startStack(t, { set: { 'log.level': 'debug' } });
const UUID = /^[0-9a-f-]{36}$/;

const withId = (id) => ({ headers: { 'x-request-id': id } });
const idOf = async (reply) => (await reply).headers['x-request-id'];

const whenLogged = (id, message) =>
  until(
    () =>
      stack
        .log('control')
        .split('\n')
        .filter((line) => line.includes(`"requestId":"${id}"`))
        .map((line) => JSON.parse(line))
        .find(({ msg }) => msg === message),
    `"${message}" with ${id}`,
  );

t.test('a sane id is echoed, and any other replaced', async (t) => {
  t.equal(await idOf(stack.get('/nothing', withId('Root=1-a_b.c'))), 'Root=1-a_b.c');
  t.equal(await idOf(stack.admin.get('/healthz', withId('x'))), 'x');
  for (const id of ['', 'two words', '"quoted"', 'x'.repeat(129)]) {
    fits(t, await idOf(stack.get('/nothing', withId(id))), UUID);
  }
  const [first, second] = [await idOf(stack.get('/nothing')), await idOf(stack.get('/nothing'))];
  t.not(first, second);
  fits(t, await whenLogged(first, 'A request ended'), { status: 404, route: 'none' });
});

t.test('a failure is logged under its id, and no credential with it', async (t) => {
  const token = stack.token(1);
  await stack.sql('RENAME TABLE hub_requests TO hidden');
  const failure = await stack.admin.get('/admin/hub/requests', withId('failing'));
  await stack.sql('RENAME TABLE hidden TO hub_requests');
  t.equal(failure.status, 500);
  fits(t, await whenLogged('failing', 'A request failed'), { err: { message: /hub_requests/ } });

  const query = { access_token: token };
  await stack.head('/1.1/statuses/home_timeline/stream', { query, ...withId('stream') });
  fits(t, await whenLogged('stream', 'A request ended'), { status: 200 });
  for (const secret of [token, stack.secret, stack.adminToken]) {
    t.notOk(stack.log('control').includes(secret));
  }
});
