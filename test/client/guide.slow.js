// Follows docs/app/guide.md as a reader would: its own commands, and its own page in Chromium.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { runUp } from '../cli/run-up.js';
import { containing, fits } from '../harness/assert.js';
import { openTab, startChromium } from '../harness/chromium.js';
import { checkout, spawnProgram } from '../harness/cli.js';
import { scratchDirectory } from '../harness/scratch.js';
import { freePort, until } from '../harness/stack.js';

const [dir, folder, pagePort] = [scratchDirectory(), scratchDirectory(), await freePort()];
const guide = readFileSync(join(checkout, 'docs/app/guide.md'), 'utf8').replaceAll(
  '3000',
  pagePort,
);
const blocks = (language) =>
  Array.from(guide.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms')), (m) => m[1]);
const [start, setUp, ...calls] = blocks('sh');
const serving = calls.pop();

const [, flags] = start.match(/^npm start -- (.*)\n$/);
const { info, http } = await runUp(t, dir, flags.split(' '));

const localized = (code) =>
  code
    .replaceAll('http://127.0.0.1:8080', info().url)
    .replaceAll('npx skein token', `node control/cli/skein.js token --dir ${dir}`)
    .replaceAll('~/skein-app', folder);
const spawnShell = (code) =>
  spawnProgram('bash', ['-ec', localized(code)], { cwd: checkout, env: { no_proxy: '127.0.0.1' } });

async function outputOf({ finished }) {
  const { code, stdout, stderr } = await finished;
  if (code !== 0) throw new Error(`an example failed: ${stderr}`);
  return stdout.trim();
}

/** What the reader's terminal keeps from one block to the next. */
const session = await outputOf(spawnShell(`${setUp}declare -f api; declare -p ADA KIM LEE MAX`));

/** `…` stands for anything within a line. */
const patternOf = (printed) =>
  new RegExp(`^${containing(printed.trim()).source.replaceAll('…', '.*')}$`);

t.test('each command prints what the guide shows', async (t) => {
  const patterns = blocks('text').map(patternOf);
  t.equal(patterns.length, calls.length);
  for (const [at, code] of calls.entries()) {
    const run = () => outputOf(spawnShell(`${session}\n${code}`));
    let printed = await run();
    // Reads show other people's writes a moment later. On a time-out, the assertion says how they differ.
    const isShown = async () => patterns[at].test((printed = await run()));
    if (!code.includes(' -d ')) await until(isShown).catch(() => undefined);
    fits(t, printed, patterns[at]);
  }
});

async function serveScreen(t) {
  writeFileSync(join(folder, 'index.html'), localized(blocks('html')[0]));
  // With exec, the process to stop is the server itself.
  const server = spawnShell(`${session}\n${serving.replace('python3', 'exec python3')}`);
  t.teardown(() => server.child.kill() && server.finished);
  const linksOf = () => server.stdout.match(/^http:.*#token=.*(?=\n)/gm);
  await until(async () => linksOf().length === 3 && (await fetch(linksOf()[0])).ok, 'the page');
  return linksOf();
}

const press = (tab, name) => tab.getByRole('button', { name }).click();

async function submit(tab, form, text) {
  await tab.locator(`#${form} input`).fill(text);
  await tab.locator(`#${form} button`).click();
}

/** Waits until the visible elements of the selector have just these texts. */
async function shows(t, tab, selector, wanted) {
  let found;
  const isShown = async () => {
    found = await tab.locator(`${selector}:visible`).allInnerTexts();
    return JSON.stringify(found) === JSON.stringify(wanted);
  };
  await until(isShown).catch(() => undefined);
  t.strictSame(found, wanted, `${selector} shows ${wanted.join(', ') || 'nothing'}`);
}

t.test('the screen does what the guide says', async (t) => {
  const links = await serveScreen(t);
  const browser = await startChromium(t);
  const viewport = { width: 520, height: 720 };
  const [kim, ada, lee] = await Promise.all(
    links.map((link) => openTab(t, browser, link, { viewport })),
  );
  const [hello, secret, snow] = ['Hello, @kim', 'For my followers only', 'Snow at last #Alps'];
  const posts = 'article p';

  await shows(t, kim, posts, [hello]);
  await shows(t, kim, '#badge', ['1']);
  await press(kim, 'Notifications');
  await shows(t, kim, '#notice', ['mention from @ada']);
  await shows(t, kim, '#badge', []);

  await shows(t, ada, '#badge', ['1']);
  await press(kim, 'Like');
  await shows(t, kim, 'article button', ['Unlike · 1']);
  await shows(t, ada, '#badge', ['2']);
  await shows(t, ada, 'article button', ['Like · 1']);

  await submit(kim, 'follow', '@lee');
  await shows(t, kim, '#notice', ['You have asked to follow @lee']);
  await shows(t, lee, posts, ['@kim asks to follow you', secret]);
  await shows(t, lee, '#badge', ['1']);
  await shows(t, kim, posts, [hello]);
  await press(lee, 'Accept');
  await shows(t, kim, posts, [secret, hello]);

  await submit(kim, 'follow', '#alps');
  await shows(t, kim, posts, [snow, secret, hello]);
  await press(kim, '#Alps');
  await shows(t, kim, posts, [snow]);
  await press(kim, 'Home');
  await shows(t, kim, 'h2', ['Home']);

  const own = 'Off to the hills <3';
  await submit(kim, 'post', own);
  await shows(t, kim, posts, [own, snow, secret, hello]);
  await submit(ada, 'follow', '@kim');
  await shows(t, ada, posts, [own, hello]);
  await shows(t, kim, '#badge', ['1']);
  const path = process.env.SKEIN_TEST_PICTURE;
  if (path) await kim.screenshot({ path });

  const says = (selector, text) =>
    until(async () => (await lee.locator(selector).innerText()).includes(text), `"${text}"`);
  await submit(lee, 'follow', '@nobody');
  await says('#notice', 'No user is named nobody');
  const markup = '<img src=x> & <b>bold</b>';
  await submit(lee, 'post', markup);
  await shows(t, lee, posts, [markup, secret]);
  // By a timer, since the page then reloads, which would cut this call short.
  await lee.evaluate(() => void setTimeout(() => (location.hash = 'token=expired')));
  await says('h2', 'Invalid or expired token');
});

t.test("the backend's token is Kim's", async (t) => {
  const script = `const secret = process.argv[1]; ${blocks('js')[0]} console.log(token);`;
  const args = ['--input-type=module', '-e', script, '--', info().secret];
  const token = await outputOf(spawnProgram(process.execPath, args, { cwd: checkout }));
  const { json } = await http.get('/1.1/account/verify_credentials.json', { token });
  fits(t, json, { screen_name: 'kim' });
});
