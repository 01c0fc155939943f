import { cpSync, existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import t from 'tap';
import { findProgram } from '../../dist/cli/stack/programs.js';
import { fits } from '../harness/assert.js';
import { checkout, spawnProgram } from '../harness/cli.js';
import { scratchDirectory } from '../harness/scratch.js';

/** The build scripts in a folder of their own, around a project small enough to build at once. */
function smallCheckout(files = {}) {
  const root = join(scratchDirectory(), 'a checkout');
  const path = (name) => join(root, name);
  for (const name of ['build.sh', 'conf/build', 'package.json', 'control/cli/skein.js']) {
    cpSync(join(checkout, name), path(name), { recursive: true });
  }
  symlinkSync(join(checkout, 'node_modules'), path('node_modules'));
  function write(name, text) {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), text);
  }
  for (const [name, text] of Object.entries(files)) write(name, text);
  const build = (args, env) => spawnProgram(path('build.sh'), args, { env }).finished;
  return { path, write, build };
}

t.test('TypeScript is compiled when it changes, and dist holds nothing stale', async (t) => {
  const options = { extends: join(checkout, 'tsconfig.json'), include: ['control'] };
  const compilerOptions = {
    rootDir: 'control',
    outDir: 'dist',
    tsBuildInfoFile: 'dist/.tsbuildinfo',
    types: [],
    lib: ['es5'],
  };
  const { path, write, build } = smallCheckout({
    'tsconfig.json': JSON.stringify({ ...options, compilerOptions }),
    'control/kept.ts': 'export const kept = 1;',
    'control/old/gone.ts': 'export const gone = 1;',
  });
  const compile = () => build(['--only', 'typescript']);
  fits(t, await compile(), { code: 0, stderr: /compiling TypeScript/ });
  t.ok(existsSync(path('dist/old/gone.js')));
  fits(t, await compile(), { code: 0, stderr: '' }, 'nothing to do');

  rmSync(path('control/old/gone.ts'));
  rmSync(path('dist/kept.js'));
  await compile();
  t.notOk(existsSync(path('dist/old')));
  t.ok(existsSync(path('dist/kept.js')));

  write('control/kept.ts', 'export const kept: string = 1;');
  fits(t, await compile(), { code: 1, stderr: /kept\.ts.*not assignable/ });
  fits(t, await compile(), { code: 1 }, 'a failure is not remembered as a success');
});

t.test('nginx is configured once, and again when its config changes', async (t) => {
  // Stands in for nginx's tree, whose real build takes half a minute.
  const makefile = 'binary: objs/nginx\\nobjs/nginx:\\n\\tcp ../../../../nginx-module/config $@\\n';
  const { path, write, build } = smallCheckout({
    'nginx-module/config': 'one',
    'native/a.c': '',
    'source/src/core/nginx.h': '#define NGINX_VERSION "1.26.0"',
    'source/configure': `mkdir objs; printf '${makefile}' > objs/Makefile`,
  });
  const nginx = (...args) => build(['--only', 'nginx', ...args], { NGINX_SRC: path('source') });
  const both = await Promise.all([nginx(), nginx()]);
  fits(t, both, [{ code: 0 }, { code: 0 }]);
  t.equal(both.filter(({ stderr }) => /configuring nginx 1.26.0/.test(stderr)).length, 1);
  t.ok(existsSync(path('build/nginx/default/nginx')));
  t.notOk(existsSync(path('source/objs')), "the user's tree is left alone");
  fits(t, await nginx(), { code: 0, stderr: '' }, 'nothing to do');

  write('nginx-module/config', 'two');
  fits(t, await nginx(), { code: 0, stderr: /configuring/ });
  fits(t, await nginx('--variant', '1.22'), { code: 1, stderr: /needs .* 1.22.1.* holds 1.26.0/ });
  const empty = await build(['--only', 'nginx'], { NGINX_SRC: scratchDirectory() });
  fits(t, empty, { code: 1, stderr: /holds no nginx source/ });
});

t.test('a download that does not match its checksum is refused', async (t) => {
  const { path, build } = smallCheckout({ 'nginx-module/config': '', 'native/a.c': '' });
  const bin = scratchDirectory();
  const script = (name, text) =>
    writeFileSync(join(bin, name), `#!/bin/sh\n${text}`, { mode: 0o755 });
  script('apt-get', 'exit 100');
  script('apt-cache', 'exit 100');
  script('curl', 'while [ "$1" != -o ]; do shift; done; echo tampered > "$2"');
  const env = { PATH: `${bin}:${process.env.PATH}`, NGINX_SRC: '' };
  fits(t, await build(['--only', 'nginx'], env), { code: 1, stderr: /pinned checksum/ });
  t.notOk(existsSync(path('build/source/nginx-1.26.3')));
});

t.test('without apt, what is missing is named', async (t) => {
  const bin = scratchDirectory();
  for (const name of ['bash', 'dirname', 'sort', 'node']) {
    symlinkSync(findProgram([name], name), join(bin, name));
  }
  const result = await smallCheckout().build([], { PATH: bin });
  fits(t, result, { code: 1, stderr: /missing.*gcc g\+\+ make python3/ });
});

t.test('a missing package is installed by root, and named to anyone else', async (t) => {
  const { build } = smallCheckout();
  const bin = scratchDirectory();
  const script = (name, text) =>
    writeFileSync(join(bin, name), `#!/bin/sh\n${text}`, { mode: 0o755 });
  const env = { PATH: `${bin}:${process.env.PATH}`, CXX: 'no-such-compiler' };
  script('apt-get', 'echo "apt-get $*"; exit 100');

  script('id', 'echo 1000');
  fits(t, await build(['--no-servers'], env), { code: 1, stderr: /sudo apt-get install .* g\+\+/ });
  script('id', 'echo 0');
  fits(t, await build(['--no-servers'], env), {
    code: 1,
    stderr: /installing system packages: g\+\+.*\napt-get install .* g\+\+/,
  });
});

t.test('an unbuilt skein names the cure', async (t) => {
  const run = spawnProgram(process.execPath, [smallCheckout().path('control/cli/skein.js')]);
  fits(t, await run.finished, { code: 1, stderr: /not built yet\. Run .*build\.sh/ });
});
