import { mkdtempSync, readFileSync, rmSync, statfsSync } from 'node:fs';
import { freemem, tmpdir } from 'node:os';
import { join } from 'node:path';

const MEMORY = '/dev/shm';
/** Several times what the tests that run together take. */
const ROOM_BYTES = 6 * 2 ** 30;

function fitsInMemory() {
  try {
    const { bavail, bsize } = statfsSync(MEMORY);
    const room = Math.min(bavail * bsize, freemem(), process.constrainedMemory() || Infinity);
    // Some tests build programs and run them.
    const runsPrograms = !/ \/dev\/shm .*noexec/.test(readFileSync('/proc/mounts', 'utf8'));
    return room > ROOM_BYTES && runsPrograms;
  } catch {
    return false;
  }
}

// Tests kill processes and never the machine, so a flush to disk only takes time. A benchmark, which
// does not run under tap, has to pay for it.
const { TAP, TMPDIR, SKEIN_TEST_KEEP } = process.env;
const parent = TAP && !TMPDIR && !SKEIN_TEST_KEEP && fitsInMemory() ? MEMORY : tmpdir();
const directories = [];

process.on('exit', () => {
  if (SKEIN_TEST_KEEP) return;
  for (const path of directories) rmSync(path, { recursive: true, force: true, maxRetries: 5 });
});

// Servers run in process groups of their own, and it takes the exit handlers to end them.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(1));

/** A new 0700 directory, removed when the process exits unless SKEIN_TEST_KEEP is set. */
export function scratchDirectory() {
  const path = mkdtempSync(join(parent, 'skein-test-'));
  directories.push(path);
  return path;
}
