// What the tests of the operator's page share.
import { openTab } from '../harness/chromium.js';

/** Some signs take a few of the service's own seconds, and the machine may be starved. */
const PATIENCE_MS = 90_000;

export const textOf = (page, selector) => page.locator(selector).innerText();

const showing = (page, selector, pattern) =>
  page.locator(selector).filter({ hasText: pattern, visible: true }).first();

export const shows = (t, page, selector, pattern) =>
  t.resolves(showing(page, selector, pattern).waitFor(), `${selector} shows ${pattern}`);

export const press = (page, name, within = 'main') =>
  page.locator(within).getByRole('button', { name, exact: true }).click();

export const linkTo = ({ adminUrl, adminToken }) =>
  `${adminUrl}/admin/#token=${encodeURIComponent(adminToken)}`;

/** The test fails on a script error, a breach of the policy, or a request to another origin. */
export async function openPage(t, browser, url, options) {
  const page = await openTab(t, browser, undefined, options);
  page.setDefaultTimeout(PATIENCE_MS);
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on(
    'console',
    (line) => /Security Policy|Trusted/.test(line.text()) && faults.push(line.text()),
  );
  const { origin } = new URL(url);
  page.on('request', (sent) => sent.url().startsWith(origin) || faults.push(sent.url()));
  t.teardown(() => {
    if (faults.length > 0) throw new Error(faults.join('\n'));
  });
  await page.goto(url);
  return page;
}

export async function explore(page, owner, list, viewer = '') {
  await page.selectOption('#explorer [name=list]', { label: list });
  if (await page.isVisible('#explorer .viewer')) await page.getByLabel('As seen by').fill(viewer);
  await page.fill('#explorer [name=user]', owner);
  await page.keyboard.press('Enter');
}
