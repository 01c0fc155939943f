// The explorer must never let one thing pass for another.
import t from 'tap';
import { lacks } from '../harness/assert.js';
import { startChromium } from '../harness/chromium.js';
import { follow } from '../harness/graph.js';
import { act, drained, post } from '../harness/posts.js';
import { admit, like, protect } from '../harness/social.js';
import { startStack } from '../harness/stack.js';
import { explore, linkTo, openPage, shows, textOf } from './page.js';

const stack = await startStack(t);
const page = await openPage(t, await startChromium(t), linkTo(stack));

const [ADA, FAN, STRANGER, YEAR] = ['1', '2', '3', '4'];
await act(stack, ADA, 'account/update_profile', { screen_name: 'ada', name: 'Ada L.' });
await act(stack, YEAR, 'account/update_profile', { screen_name: '2024' });
await follow(stack, FAN, ADA);
await follow(stack, STRANGER, YEAR);
await like(stack, FAN, await post(stack, ADA, { status: 'for followers' }));
await protect(stack, ADA);
await drained(stack);

t.test('it says whose list it shows, and when there is no such user', async (t) => {
  await explore(page, '999', 'Followers');
  await shows(t, page, '#explorer .whose', /Followers of user 999\s*Skein holds nothing/);
  lacks(t, await textOf(page, '#explorer'), 'No followers');
  await explore(page, FAN, 'Followers');
  await shows(t, page, '#explorer .rows', 'No followers.');
  t.equal(await textOf(page, '#explorer .whose'), 'Followers of user 2');
  await explore(page, '@2024', 'Followers');
  await shows(t, page, '#explorer .whose', 'Followers of @2024 (id 4)');
  t.strictSame(await page.locator('#explorer td code').allInnerTexts(), [STRANGER]);
});

t.test('Enter keeps the list', async (t) => {
  await explore(page, FAN, 'Home');
  await shows(t, page, '#explorer td', 'for followers');
  await page.fill('#explorer [name=user]', STRANGER);
  await page.keyboard.press('Enter');
  await shows(t, page, '#explorer .whose', 'Home of user 3');
});

t.test('old rows go at once, and a late answer changes nothing', async (t) => {
  await explore(page, 'ada', 'Posts');
  await shows(t, page, '#explorer td', 'for followers');
  const held = new Promise((resolve) => page.route('**/explore/**', resolve, { times: 1 }));
  await explore(page, YEAR, 'Followers');
  const late = await held;
  await shows(t, page, '#explorer .answer', 'Waiting for the answer');
  lacks(t, await textOf(page, '#explorer'), /for followers|@ada/);

  await explore(page, 'nobody', 'Followers');
  await shows(t, page, '#explorer [role=alert]', 'No user is named nobody.');
  const before = await textOf(page, '#explorer');
  lacks(t, before, 'Waiting');
  await late.continue();
  await (await late.request().response()).finished();
  // A later request's answer shows that the page has had its turn with this one.
  await page.waitForResponse('**/traffic');
  t.equal(await textOf(page, '#explorer'), before);
});

t.test("it answers: why can't she see this?", async (t) => {
  await explore(page, 'ada', 'Posts', FAN);
  await shows(t, page, '#explorer td', 'for followers');
  t.match(await textOf(page, '#explorer .whose'), /protected.*seen by user 2.*viewer follows/s);
  await explore(page, 'ada', 'Posts', STRANGER);
  await shows(t, page, '#explorer .answer', 'HTTP 403');
  await shows(t, page, '#explorer .whose', 'The viewer does not follow this user.');
  await act(stack, YEAR, 'blocks/create', { user_id: FAN });
  await explore(page, '@2024', 'Posts', FAN);
  await shows(t, page, '#explorer .whose', 'This user blocks the viewer.');

  await explore(page, 'ada', 'Notifications');
  await shows(t, page, '#explorer td', /^2unreadlike:\d+for followers$/);

  const channel = 'group:7';
  await act(stack, 'service', 'channels/update', { channel, closed: true });
  await admit(stack, FAN, channel);
  await post(stack, FAN, { status: 'members only', channels: channel });
  await explore(page, channel, 'Channel', STRANGER);
  await shows(t, page, '#explorer .whose', /is closed.*does not follow it/);
  lacks(t, await textOf(page, '#explorer'), 'members only');
  for (const [viewer, words] of [
    [FAN, 'As seen by user 2'],
    ['', 'As seen by a service'],
  ]) {
    await explore(page, channel, 'Channel', viewer);
    await shows(t, page, '#explorer .whose', words);
    await shows(t, page, '#explorer td', 'members only');
  }
});
