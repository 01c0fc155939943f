import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const directories = [];

process.on('exit', () => {
  if (process.env.SKEIN_TEST_KEEP) return;
  for (const path of directories) rmSync(path, { recursive: true, force: true, maxRetries: 5 });
});

// Servers run in process groups of their own, and it takes the exit handlers to end them.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(1));

/** A new 0700 directory, removed when the process exits unless SKEIN_TEST_KEEP is set. */
export function scratchDirectory() {
  const path = mkdtempSync(join(tmpdir(), 'skein-test-'));
  directories.push(path);
  return path;
}
