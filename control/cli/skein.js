#!/usr/bin/env node
// The package's bin. It is plain JavaScript so that it can speak before anything is built.
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const main = new URL('../../dist/cli/main.js', import.meta.url);

if (existsSync(main)) {
  await import(main.href);
} else {
  const build = fileURLToPath(new URL('../../build.sh', import.meta.url));
  console.error(`skein: not built yet. Run ${build} and try again.`);
  process.exitCode = 1;
}
