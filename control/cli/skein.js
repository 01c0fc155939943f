#!/usr/bin/env node
// The package's bin. It is plain JavaScript so that it can speak before anything is built.
import { existsSync } from 'node:fs';
import { join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('../..', import.meta.url));
const main = new URL('../../dist/cli/main.js', import.meta.url);
const [command, ...rest] = process.argv.slice(2);

async function prepare() {
  if (root.split(sep).includes('node_modules')) {
    const { buildFor } = await import('./first-build.js');
    buildFor(rest.includes('--help') || rest.includes('-h') ? 'help' : command, root);
  }
  if (!existsSync(main)) {
    throw new Error(`not built yet. Run ${join(root, 'build.sh')} and try again.`);
  }
}

if (command === 'module-path' && rest.length === 0) {
  console.log(join(root, 'nginx-module'));
} else {
  await prepare().catch((error) => {
    console.error(`skein: ${error.message}`);
    process.exit(1);
  });
  await import(main.href);
}
