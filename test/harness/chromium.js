import { chromium } from 'playwright-core';
import { findProgram } from '../../dist/cli/stack/programs.js';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

/** Headless, with none of its own traffic to the outside. It is closed at teardown. */
export async function startChromium(t) {
  const browser = await chromium.launch({
    executablePath: findProgram(NAMES, 'chromium'),
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--no-first-run',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
    ],
  });
  t.teardown(() => browser.close());
  return browser;
}

/** A tab with storage of its own, closed at teardown. */
export async function openTab(t, browser, url, options) {
  const page = await browser.newPage(options);
  t.teardown(() => page.close());
  if (url) await page.goto(url);
  return page;
}
