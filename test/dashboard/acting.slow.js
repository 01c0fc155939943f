// The verdict and the buttons, on a stack whose fan-out is a worker's.
import t from 'tap';
import { fits } from '../harness/assert.js';
import { startChromium } from '../harness/chromium.js';
import { freezeProcess } from '../harness/freeze.js';
import { follow, whenWarm } from '../harness/graph.js';
import { startWorker } from '../harness/more-processes.js';
import { act, queueOf } from '../harness/posts.js';
import { tryAct } from '../harness/social.js';
import { startStack, until } from '../harness/stack.js';
import { linkTo, openPage, press, shows, textOf } from './page.js';

const stack = await startStack(t, { set: { 'fanout.enabled': false } });
const browser = await startChromium(t);
const page = await openPage(t, browser, linkTo(stack));
const root = t;

const isWell = (t) => shows(t, page, '#verdict h2', 'Skein is well');
const confirm = (name) => press(page, name, '#confirm');
const stateOf = async (user) => (await stack.admin.get(`/admin/users/${user}`)).json.state;

await act(stack, 1, 'account/update_profile', { screen_name: 'ada' });
await follow(stack, 2, 1);

t.test('the verdict names the cause and the remedy', async (t) => {
  const noWorker = /failedworkers: no process does fan-out.*Start a `skein worker`/;
  await shows(t, page, '#verdict .causes li', noWorker);
  t.equal(await page.title(), 'Skein is not well');
  const worker = await startWorker(root, stack);
  await isWell(t);

  // It stays on the roster, and nothing waits for it.
  freezeProcess(worker.pid);
  stack.freeze('nginx');
  await shows(t, page, '#verdict .causes li', noWorker);
  await shows(t, page, '#verdict .causes li', /failednginx: no module has polled.*Start nginx/);
  t.strictSame((await queueOf(stack)).workers, []);
  process.kill(worker.pid, 'SIGCONT');
  stack.thaw('nginx');
  await isWell(t);
});

t.test('the queue is paused and resumed', async (t) => {
  await press(page, 'Pause the queue');
  await shows(t, page, '#verdict .causes li', /warningqueue: paused/);
  t.ok((await queueOf(stack)).paused);
  await press(page, 'Resume the queue');
  await isWell(t);
  t.notOk((await queueOf(stack)).paused);
});

t.test('shedding shows in the verdict, and outlives a restart', async (t) => {
  const write = () => tryAct(stack, 3, 'friendships/create', { user_id: 1 });
  await press(page, 'Shed writes');
  await shows(t, page, '#confirm', `Refuse every write at ${stack.url}?`);
  await confirm('Shed writes');
  await shows(t, page, '#verdict', /needs attention.*writes is shed/s);
  await stack.kill('control');
  t.strictSame(await write(), [503, 130]);
  await press(page, 'Restore writes');
  await isWell(t);
  t.strictSame(await write(), [200]);
});

t.test('a flush asks first', async (t) => {
  const path = '/1.1/followers/ids.json?user_id=1';
  const revision = () => stack.sql('SELECT cache FROM site_state');
  const flushes = [];
  page.on('request', (sent) => sent.url().endsWith('/flush') && flushes.push(sent));
  await whenWarm(stack, path);
  const before = await revision();
  await press(page, 'Flush');
  await shows(t, page, '#confirm', `Drop every cached value of ${stack.url}?`);
  await page.keyboard.press('Enter');
  await press(page, 'Flush');
  await confirm('Flush');
  await shows(t, page, '#controls .outcome', 'The cache is flushed.');
  t.equal(flushes.length, 1, 'Enter alone cancels');
  t.strictNotSame(await revision(), before);
  await press(page, 'Warm');
  await shows(t, page, '#jobs tr', /warm: the 1000 hottest listsdone/);
});

t.test('a verification that finds differences is not green', async (t) => {
  await stack.sql("UPDATE lists SET total = 9 WHERE owner = 2 AND kind = 'G'");
  await press(page, 'Verify');
  await shows(t, page, '#jobs .badge.bad', /^\d+ wrong$/);
  await press(page, 'Verify and repair');
  await confirm('Verify and repair');
  await shows(t, page, '#jobs .badge.warn', /^\d+ repaired$/);
  fits(t, await stack.sql("SELECT total FROM lists WHERE owner = 2 AND kind = 'G'"), [
    { total: '1' },
  ]);
});

t.test('an account is suspended, restored and erased by name', async (t) => {
  await page.getByLabel("Account's id or screen name").fill('@ada');
  await page.keyboard.press('Enter');
  await shows(t, page, '#account .person', '@ada (id 1)');
  await page.getByLabel("Account's id or screen name").fill('2');
  await press(page, 'Suspend');
  await shows(t, page, '#confirm', 'Suspend @ada (id 1)?');
  await confirm('Suspend');
  await shows(t, page, '#account .badge', /^suspended$/);
  t.strictSame([await stateOf(1), await stateOf(2)], ['suspended', 'active']);
  await press(page, 'Restore');
  await shows(t, page, '#jobs tr', /restore: user 1done/);
  await shows(t, page, '#account .person', /^@ada \(id 1\)$/);

  await press(page, 'Erase');
  await shows(t, page, '#confirm', /Erase @ada \(id 1\).*cannot be undone/s);
  await page.keyboard.type('2');
  t.ok(await page.isDisabled('#confirm .danger'));
  await page.fill('#confirm input', '1');
  await confirm('Erase');
  await shows(t, page, '#account .badge', /^erased$/);
  t.equal(await page.locator('#account .rows button').count(), 0);
});

t.test('jobs outlive their process', async (t) => {
  const lists = Array.from({ length: 2000 }, (_, owner_id) => ({ kind: 'friends', owner_id }));
  await stack.admin.post('/admin/cache/warm', { json: { lists, rate: 1 } });
  await stack.kill('control');
  await shows(t, page, '#jobs tr', /friends:2, 1997 morefailedIts process has stopped/);
  t.match(await textOf(page, '#jobs'), /suspend: user 1\s+done/);
});

t.test('a refusal is shown, and shedding needs no database', async (t) => {
  stack.freeze('mysql');
  t.teardown(() => stack.thaw('mysql'));
  await shows(t, page, '#verdict .causes li', /faileddatabase/);
  await shows(t, page, '#controls .switches', 'unknown');
  await press(page, 'Pause the queue');
  await shows(t, page, '#controls .outcome', /^Pause the queue: The database/);
  await press(page, 'Shed the hub');
  await shows(t, page, '#controls .outcome', 'in this process alone');
  fits(t, await stack.post('/hub', { form: {} }), { status: 503, text: /hub is switched off/ });
  stack.thaw('mysql');
  await until(async () => (await stack.sql('SELECT shed FROM site_state'))[0].shed === 2);
});

t.test('a replica that falls behind', async (t) => {
  const first = await startStack(t, { sites: 2, set: { 'site.maxLagSeconds': 2 } });
  const second = first.sites[1];
  const there = await openPage(t, browser, linkTo(second));
  await shows(t, there, '#site', /^site2 of /);
  await shows(t, there, '#verdict h2', 'Skein is well');
  await second.sql('STOP SLAVE SQL_THREAD');
  await follow(first, 2, 1);
  await shows(t, there, '#verdict .causes li', /failedreplication: .*behind the primary.*REPLICA/);
});
