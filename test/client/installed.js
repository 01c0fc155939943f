// Packs the client, and installs it as an application would, outside the checkout.
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CERTIFICATES_ENV, checkout, spawnProgram } from '../harness/cli.js';
import { scratchDirectory } from '../harness/scratch.js';

/** The application's own tool, and so none of Skein's dependencies. */
const BUNDLER = 'esbuild@0.28.2';

export async function installClient() {
  const app = scratchDirectory();
  async function run(command, args, options) {
    const running = spawnProgram(command, args, { cwd: app, env: CERTIFICATES_ENV, ...options });
    const { code, stdout, stderr } = await running.finished;
    if (code !== 0) throw new Error(`${command} ${args.join(' ')} failed:\n${stdout}${stderr}`);
    return stdout.trim();
  }
  const node = (...args) => run(process.execPath, args);
  const install = (...args) => run('npm', ['install', '--no-audit', '--no-fund', ...args]);

  const tarball = await node(join(checkout, 'conf/build/pack-client.js'));
  writeFileSync(join(app, 'package.json'), '{"private": true, "type": "module"}');
  await install('--offline', '--ignore-scripts', `./${tarball}`);
  const packages = readdirSync(join(app, 'node_modules')).filter((name) => !name.startsWith('.'));
  await install('--prefer-offline', BUNDLER);

  return {
    folder: join(app, 'node_modules/skein-client'),
    /** All that installing the client brought. */
    packages,
    bundle: (input) =>
      run(join(app, 'node_modules/.bin/esbuild'), ['--bundle', '--format=esm', '--minify'], {
        input,
      }),
    /** Gives what the program prints. */
    async compileAndRun(source) {
      writeFileSync(join(app, 'main.ts'), source);
      const tsc = join(checkout, 'node_modules/typescript/bin/tsc');
      await node(tsc, '--strict', '--module', 'nodenext', '--skipDefaultLibCheck', 'main.ts');
      return node('main.js');
    },
  };
}
