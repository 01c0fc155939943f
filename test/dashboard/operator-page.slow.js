import t from 'tap';
import { lacks } from '../harness/assert.js';
import { addFollowers, range, succeeded, whenWarm } from '../harness/graph.js';
import { until } from '../harness/stack.js';
import { feedOf, quiet, startHub, subscribed } from '../delivery/hub/subscribers.js';
import { startChromium } from '../harness/chromium.js';
import { explore, linkTo, openPage, shows, textOf } from './page.js';

const STAR = '9223372036854775807';
const MARKUP = '<img src=x onerror=alert(1)><b>&amp;</b>';
const fans = range(0, 25).map((index) => String(9007199254740993n + BigInt(2 * index)));
const reader = fans.at(-1);

const stack = await startHub(t, { reads: 'public', 'hub.attempts': 1 });
const browser = await startChromium(t);
const link = linkTo(stack);

const write = async (route, as, form) =>
  succeeded(await stack.post(`/1.1/${route}.json`, { as, form })).json;
await addFollowers(stack, STAR, fans);
await write('account/update_profile', STAR, { screen_name: 'star' });
await write('account/update_profile', reader, { screen_name: 'reader', name: MARKUP });

const open = (t, url = link, options = {}) => openPage(t, browser, url, options);

t.test('signing in and out', async (t) => {
  const page = await open(t, stack.adminUrl);
  t.equal(page.url(), `${stack.adminUrl}/admin/`);
  for (const wrong of ['wrong', '間違い']) {
    await page.reload();
    await page.getByLabel('Admin token').fill(wrong);
    await page.keyboard.press('Enter');
    await shows(t, page, '#sign-in [role=alert]', 'That is not the admin token.');
  }
  t.notOk(await page.isVisible('#dashboard'));
  await page.keyboard.type(stack.adminToken);
  await page.keyboard.press('Enter');
  await shows(t, page, '#nodes tr', stack.memcached[0]);
  await page.reload();
  await shows(t, page, '#nodes tr', stack.memcached[0]);
  await page.getByRole('button', { name: 'Sign out' }).click();
  await shows(t, page, '#sign-in', 'Admin token');
  lacks(t, await page.content(), stack.memcached[0], 'no data is left');
});

t.test("a link's token signs in, and leaves the address bar", async (t) => {
  const page = await open(t, link.replace('/admin/', '/admin'));
  await shows(t, page, '#config pre', 'skein_list followers;');
  t.equal(page.url(), `${stack.adminUrl}/admin/`);
  const { text } = await stack.admin.get('/admin/nginx/config?part=server');
  await page.getByLabel('Part of the configuration').selectOption('server');
  await t.resolves(until(async () => (await page.textContent('#config pre')) === text));
});

t.test('the plots follow traffic and the queue', async (t) => {
  const path = `/1.1/followers/ids.json?user_id=${STAR}`;
  await whenWarm(stack, path);
  const page = await open(t);
  await shows(t, page, '#requests .figure', /^0$/);
  await until(async () => {
    await stack.get(path);
    return (await textOf(page, '#hit-rate .figure')) === '100%';
  }, 'a hit rate of 100%');
  t.match(await textOf(page, '#requests .figure'), /[1-9]/);
  t.match(await page.getAttribute('#requests .line-0 path', 'd'), /^M.*L/, 'a line is drawn');

  await stack.admin.post('/admin/queue/pause');
  await write('statuses/update', '5', { status: 'held' });
  await shows(t, page, '#lag .legend', /^1 to fan out.*paused/);
  await shows(t, page, '#lag .figure', /[1-9]/);
  await stack.admin.post('/admin/queue/resume');
  await shows(t, page, '#lag .figure', /^0 s$/);
});

t.test('the explorer pages exact ids by keyboard, and text stays text', async (t) => {
  const page = await open(t);
  const ids = () => page.locator('#explorer td code').allInnerTexts();
  await page.getByLabel('User id or screen name').fill('@star');
  await page.keyboard.press('Enter');
  await shows(t, page, '#explorer td', `@reader ${MARKUP}`);
  const seen = await ids();
  await page.focus('#explorer .older');
  for (const number of [2, 3]) {
    await page.keyboard.press('Enter');
    await shows(t, page, '#explorer nav', `Page ${number}`);
    seen.push(...(await ids()));
  }
  t.strictSame(seen, fans.toReversed());
  t.equal(await page.getAttribute('#explorer .older', 'aria-disabled'), 'true');
  for (const key of ['Shift+Tab', 'Enter']) await page.keyboard.press(key);
  await shows(t, page, '#explorer nav', 'Page 2');
  t.strictSame(await ids(), seen.slice(10, 20));

  const posts = [];
  for (const index of range(0, 12)) {
    posts.unshift((await write('statuses/update', STAR, { status: `${MARKUP} ${index}` })).id_str);
  }
  await until(async () => (await stack.admin.get('/admin/queue')).json.pending === 0);
  await explore(page, reader, 'Home');
  await shows(t, page, '#explorer td', `${MARKUP} 11`);
  t.equal(await page.locator('#explorer :is(img, b)').count(), 0);
  await page.click('#explorer .older');
  await shows(t, page, '#explorer nav', 'Page 2');
  t.strictSame(await ids(), posts.slice(10));

  await explore(page, '404', 'Followers');
  await shows(t, page, '#explorer .answer', /^miss The control service answered in [\d.]+\sms/);
  await until(async () => {
    await page.click('#explorer .again');
    return /^(hit|local) nginx answered/.test(await textOf(page, '#explorer .answer'));
  }, 'the module to answer');
  await explore(page, 'nobody', 'Followers');
  await shows(t, page, '#explorer [role=alert]', 'No user is named nobody.');
  t.equal(await textOf(page, '#explorer .answer'), '');
});

t.test('jobs show their progress and their failures', async (t) => {
  const page = await open(t);
  await stack.job('/admin/import', { body: `1,2\n3,${MARKUP}\n` });
  await shows(t, page, '#jobs tr', /import: follows from an upload, \d+ bytesfailed.*<img/s);
  const lists = range(1, 1000).map((owner_id) => ({ kind: 'followers', owner_id }));
  await stack.admin.post('/admin/cache/warm', { json: { lists, rate: 10 } });
  await shows(t, page, '#jobs tr', /warm: followers:1, .*running[1-9]\d* of 1,000/);
  t.ok((await page.locator('#jobs progress').evaluate((bar) => bar.position)) > 0);
});

t.test('a dead delivery is shown, and can be retried', async (t) => {
  const subscriber = await subscribed(t, stack, feedOf(stack, 7));
  subscriber.onPost = (response) => response.writeHead(500).end();
  await write('statuses/update', '7', { status: 'hello' });
  const page = await open(t);
  await shows(t, page, '#dead tr', new RegExp(`${subscriber.callback}.*500`));
  await shows(t, page, '#subscriptions tr', feedOf(stack, 7));
  subscriber.onPost = (response) => response.writeHead(204).end();
  await page.getByRole('button', { name: 'Retry all' }).click();
  await shows(t, page, '#dead', 'No delivery was given up.');
  await quiet(stack);
  t.equal(subscriber.posts.length, 2);
});

t.test('it fits a phone', async (t) => {
  await write('statuses/update', STAR, { status: 'w'.repeat(500) });
  const page = await open(t, link, { viewport: { width: 320, height: 640 } });
  await until(async () => (await stack.admin.get('/admin/queue')).json.pending === 0);
  await explore(page, reader, 'Home');
  await shows(t, page, '#explorer td', 'wwww');
  await shows(t, page, '#subscriptions tr', '/feeds/');
  await shows(t, page, '#config pre', 'http {');
  t.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);
  await shows(t, page, '#jobs tr', 'import');
  const overflowing = await page
    .locator('.rows')
    .evaluateAll((all) =>
      all.filter((rows) => rows.scrollWidth > rows.clientWidth).map((rows) => rows.parentNode.id),
    );
  t.strictSame(overflowing, [], 'no table scrolls sideways');
});

t.test('it says what is down, and recovers', async (t) => {
  const page = await open(t);
  await shows(t, page, '#nodes .badge', /^in$/);
  for (const [child, selector, words] of [
    ['memcached', '#nodes .badge', /^out$/],
    ['mysql', '#nodes .problem', /database/],
    ['control', '#outage', 'The control service does not answer.'],
  ]) {
    stack.freeze(child);
    await shows(t, page, selector, words);
    await shows(t, page, '#verdict h2', 'Skein is not well');
    stack.thaw(child);
    const sign = page.locator(selector).filter({ hasText: words });
    await t.resolves(sign.waitFor({ state: 'hidden' }), `${child} is back`);
  }
});
