// Where a site could go wrong without a word.
import t from 'tap';
import { fits, lacks } from '../../harness/assert.js';
import { succeeded } from '../../harness/graph.js';
import { post } from '../../harness/posts.js';
import { replicated, resumeReplication, stopReplication } from '../../harness/sites.js';
import { startStack, until } from '../../harness/stack.js';

const set = { 'site.writeWaitMs': 500 };
const [first, second] = (await startStack(t, { sites: 2, set })).sites;

const check = async (site, wanted) =>
  succeeded(await site.admin.get('/admin/doctor')).json.checks.find(({ name }) => name === wanted);

t.test('a write that loses its connection names the primary', async (t) => {
  const holder = await first.sqlConnection();
  t.teardown(() => holder.destroy());
  await holder.query('BEGIN');
  await holder.query('SELECT seq FROM log_head FOR UPDATE');
  const writing = second.post('/1.1/friendships/create.json', { as: 2, form: { user_id: 1 } });
  const waiting =
    "SELECT id FROM information_schema.processlist WHERE info LIKE 'UPDATE log_head%'";
  const { id } = await until(async () => (await first.sql(waiting))[0], 'the write to wait');
  await first.sql(`KILL ${id}`);
  fits(t, await writing, { status: 503, text: /primary.*outcome is unknown/ });
});

t.test('a delete that was not made is not called stored', async (t) => {
  await stopReplication(second);
  t.teardown(() => resumeReplication(second));
  const id = await post(first, 1);
  const reply = await second.post(`/1.1/statuses/destroy/${id}.json`, { as: 1 });
  fits(t, reply, { status: 503, text: /did not catch up/ });
  lacks(t, reply.text, /stored/);
  fits(t, await first.get(`/1.1/statuses/show/${id}.json`), { status: 200 });
});

t.test("a site whose state is overwritten by another's stops, and says why", async (t) => {
  await replicated(second);
  fits(t, await check(first, 'site'), { status: 'ok' });
  await until(async () => (await check(second, 'replication')).status === 'ok', 'no lag');

  // What replication does if binlog_ignore_db is forgotten.
  const [row] = await first.sql('SELECT * FROM skein_site.site_state');
  await second.sql('UPDATE skein_site.site_state SET ?', [row]);
  fits(t, await second.admin.get('/readyz'), { status: 503 });

  const isSilent = async () => /not answering/.test((await second.admin.get('/readyz')).text);
  await until(isSilent, 'the watchdog');
  fits(t, await check(second, 'site'), { status: 'failed', remedy: /binlog_ignore_db/ });
  t.match(second.log('control'), /holds the state of the site site1/);
  fits(t, await second.direct.get('/1.1/followers/ids.json?user_id=2'), { status: 503 });
});
