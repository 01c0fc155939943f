// Packs the compiled client by itself, as skein-client-VERSION.tgz: `npm run pack:client`.
// Arguments go to `npm pack`, such as --pack-destination.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('../..', import.meta.url));
const read = (path) => readFileSync(join(root, path), 'utf8');
const { version, license, repository, engines } = JSON.parse(read('package.json'));

const manifest = {
  name: 'skein-client',
  version,
  description: "A typed client of Skein's API, for Node and browsers",
  license,
  repository,
  type: 'module',
  engines,
  sideEffects: false,
  types: './index.d.ts',
  exports: {
    '.': { types: './index.d.ts', default: './index.js' },
    './package.json': './package.json',
  },
};

// By the sources, since dist/ keeps what was compiled from files that are gone.
const compiled = readdirSync(join(root, 'control/client'))
  .filter((name) => name.endsWith('.ts'))
  .flatMap((name) => [name.replace(/ts$/, 'js'), name.replace(/ts$/, 'd.ts')]);
const licences = readdirSync(root).filter((name) => /^licen[cs]e/i.test(name));

const files = [
  ['package.json', `${JSON.stringify(manifest, null, 2)}\n`],
  ['README.md', read('control/client/README.md')],
  ...licences.map((name) => [name, read(name)]),
  // The maps would lead to sources that are not packed.
  ...compiled.map((name) => [
    name,
    read(`dist/client/${name}`).replace(/^\/\/# sourceMappingURL=.*/m, ''),
  ]),
];

const folder = mkdtempSync(join(tmpdir(), 'skein-client-'));
try {
  for (const [name, text] of files) writeFileSync(join(folder, name), text);
  execFileSync('npm', ['pack', folder, '--loglevel=warn', ...process.argv.slice(2)], {
    stdio: 'inherit',
  });
} finally {
  rmSync(folder, { recursive: true });
}
