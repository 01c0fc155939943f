import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import t from 'tap';
import { checkout } from '../harness/cli.js';

const manual = readdirSync(join(checkout, 'docs'), { recursive: true })
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);
const pages = ['README.md', 'CHANGELOG.md', ...manual];

const proseOf = (page) => readFileSync(join(checkout, page), 'utf8').replace(/^```.*?^```/gms, '');
const found = (page, pattern) => Array.from(proseOf(page).matchAll(pattern), (match) => match[1]);
const anchorsOf = (page) =>
  found(page, /^#+ (.*)/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

function leadsSomewhere(page, link) {
  const [path, anchor] = link.split('#');
  const target = path ? join(dirname(page), path) : page;
  return existsSync(join(checkout, target)) && (!anchor || anchorsOf(target).includes(anchor));
}

const inEveryPage = (faultsOf) =>
  pages.flatMap((page) => faultsOf(page).map((fault) => `${page}: ${fault}`));

t.test('every link leads to a file or a heading', async (t) => {
  const broken = (page) =>
    found(page, /\]\((?!https:)([^)]+)\)/g).filter((link) => !leadsSomewhere(page, link));
  t.strictSame(inEveryPage(broken), []);
});

t.test('every source file or folder that a page names exists', async (t) => {
  const groups = readdirSync(join(checkout, 'control')).join('|');
  const named = new RegExp(`\`((?:control|test|native|conf|${groups})/[a-z0-9_./-]*)\``, 'g');
  const exists = (path) => ['.', 'control'].some((root) => existsSync(join(checkout, root, path)));
  t.strictSame(
    inEveryPage((page) => found(page, named).filter((path) => !exists(path))),
    [],
  );
});

t.test('the README lists every page', async (t) => {
  const listed = found('README.md', /^\| \[.*?\]\((.*?)\)/gm);
  t.strictSame(listed.toSorted(), manual.toSorted());
});
