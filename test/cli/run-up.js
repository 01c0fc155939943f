import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { processStatus } from '../../dist/cli/stack/process-group.js';
import { spawnSkein } from '../harness/cli.js';
import { HttpClient } from '../harness/http.js';
import { until } from '../harness/until.js';

export const isAlive = (pid) => processStatus(pid) !== undefined;

export const allPids = ({ pids }) => Object.values(pids).flat();

/** Runs the real `skein up` on a free port until it is ready, and stops it at teardown. */
export async function runUp(t, dir, args = [], options = {}) {
  const run = spawnSkein(['up', '--dir', dir, '--port', '0', ...args], options);
  const stop = (signal = 'SIGTERM') => {
    run.child.kill(signal);
    return run.finished;
  };
  t.teardown(() => stop());
  const hasEnded = () => run.child.exitCode !== null;
  await until(() => hasEnded() || run.stdout.includes('Skein is up'), 'up', { timeoutMs: 90_000 });
  if (hasEnded()) throw new Error(`skein up failed: ${(await run.finished).stderr}`);

  const file = join(dir, 'stack.json');
  const info = () => (existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined);
  const http = new HttpClient(info().url, { secret: info().secret });
  t.teardown(() => http.close());
  return { run, stop, file, info, http };
}
