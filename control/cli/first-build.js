// An installed package builds itself on first use, since npm may run no install script.
import { spawnSync } from 'node:child_process';
import { accessSync, constants, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const onlyPrintsHelp = (command = 'help') => command === 'help' || command.startsWith('-');

/** Builds what the command lacks, with progress on standard error. Throws if it cannot. */
export function buildFor(command, root) {
  const script = join(root, 'build.sh');
  for (const args of missingBuilds(command, root)) {
    try {
      accessSync(root, constants.W_OK);
    } catch (cause) {
      const cure = `Run ${[script, ...args].join(' ')} as its owner.`;
      throw new Error(`not built yet, and ${root} is read-only. ${cure}`, { cause });
    }
    const { status, error } = spawnSync('bash', [script, ...args], { stdio: ['ignore', 2, 2] });
    if (status !== 0) throw new Error(`the build in ${root} failed. ${error?.message ?? ''}`);
  }
}

/** The arguments of each run of build.sh that is due. */
function missingBuilds(command, root) {
  const has = (path) => existsSync(join(root, path));
  const stamp = (path) => (has(path) ? readFileSync(join(root, path), 'utf8') : undefined);
  if (command === 'up' && !process.env.SKEIN_NGINX && !has('build/nginx/default/nginx')) {
    return [[]];
  }
  const builds = [];
  // An empty stamp is left by a compile that did not finish.
  if (!has('dist/cli/main.js') || stamp('build/typescript') === '') {
    builds.push(['--only', 'typescript']);
  }
  const [nodeMajor] = process.version.split('.');
  if (!onlyPrintsHelp(command) && !stamp('native/build/built')?.startsWith(`${nodeMajor}.`)) {
    builds.push(['--only', 'addon']);
  }
  return builds;
}
