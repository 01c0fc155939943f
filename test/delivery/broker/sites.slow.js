// Two sites share one queue, and only the replica's site has a worker.
import t from 'tap';
import { fits } from '../../harness/assert.js';
import { range } from '../../harness/graph.js';
import { startWorker } from '../../harness/more-processes.js';
import { cutOff, reconnect, resumeReplication, stopReplication } from '../../harness/sites.js';
import { startStack, until } from '../../harness/stack.js';
import { askOutcome, outcomeOf, queuePost, textsOf, UPDATE } from './queued.js';
import { startRabbit } from './rabbit.js';

const rabbit = await startRabbit(t);
const set = { 'broker.url': rabbit.url, 'broker.consume': false, 'site.writeWaitMs': 200 };
const [first, second] = (await startStack(t, { sites: 2, set })).sites;
await startWorker(t, second);

const early = await queuePost(second, '1', { status: 'early' });
await outcomeOf(second, early);
const POSTED = { status: 200, json: { state: 'posted', status: { text: 'early' } } };

/** One after another, at each site in turn. Gives the last 202. */
async function queueAll(author, texts) {
  let reply;
  for (const [index, status] of texts.entries()) {
    reply = await queuePost([first, second][index % 2], author, { status });
    if (reply.status !== 202) throw new Error(reply.text);
  }
  return reply;
}

t.test('a worker whose replica has stopped stores nothing twice', async (t) => {
  const texts = range(1, 20).map(String);
  await stopReplication(second);
  const last = await queueAll('2', texts);
  await until(async () => (await textsOf(first, 2)).length > 0, 'the primary to have some');
  fits(t, await askOutcome(second, last), { status: 200, json: { state: 'pending' } });
  fits(t, await askOutcome(second, early), POSTED, 'an outcome waits for no later write');

  await resumeReplication(second);
  await outcomeOf(second, last);
  t.strictSame(await textsOf(first, 2), texts);
});

t.test('a site that is cut off from the primary queues posts, and tells outcomes', async (t) => {
  const texts = range(1, 20).map(String);
  cutOff(second);
  t.equal((await second.post(UPDATE, { as: '3', json: { status: 'direct' } })).status, 503);
  const last = await queueAll('3', texts);
  fits(t, await askOutcome(second, early), POSTED);

  reconnect(second);
  for (const site of [first, second]) {
    const { ids } = await outcomeOf(site, last);
    const { json } = await site.get('/1.1/statuses/user_timeline/ids.json', { as: '3' });
    t.equal(json.ids[0], ids[0], 'a site that says posted shows the post');
  }
  t.strictSame(await textsOf(first, 3), texts);
});
