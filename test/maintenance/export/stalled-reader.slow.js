import { once } from 'node:events';
import { get } from 'node:http';
import { text } from 'node:stream/consumers';
import t from 'tap';
import { fits } from '../../harness/assert.js';
import { follow, range } from '../../harness/graph.js';
import { post } from '../../harness/posts.js';
import { startStack, until } from '../../harness/stack.js';

const stack = await startStack(t);
// More than the sockets between the service and its reader can hold.
const ballast = range(1, 5000).map((id) => [id, 9, 'x'.repeat(5000)]);
while (ballast.length > 0) {
  await stack.sql('INSERT INTO posts (id, author, text) VALUES ?', [ballast.splice(0, 1000)]);
}

const transactions = () =>
  stack.sql(
    'SELECT trx_mysql_thread_id AS id, TIMESTAMPDIFF(SECOND, trx_started, NOW()) AS age ' +
      'FROM information_schema.innodb_trx WHERE trx_is_read_only = 1',
  );
// The server renews that table only after a tenth of a second without a reader.
const older = (seconds) =>
  until(async () => {
    await stack.sql('DO SLEEP(0.15)');
    return (await transactions()).find(({ age }) => age >= seconds);
  });

t.test(
  'a reader who stalls past the silence limit gets the moment at which it began',
  async (t) => {
    const first = await post(stack, 1);
    const headers = { authorization: `Bearer ${stack.adminToken}` };
    const [reply] = await once(get(`${stack.adminUrl}/admin/export`, { headers }), 'response');
    await follow(stack, 2, 1);
    const later = await post(stack, 1);
    await older(12);
    const body = await text(reply);
    fits(t, JSON.parse(body.trimEnd().split('\n').at(-1)).rows, { entries: 0, timelines: 1 });
    t.ok(body.includes(first));
    t.notOk(body.includes(later));
  },
);
