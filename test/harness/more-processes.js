import assert from 'node:assert/strict';
import { join } from 'node:path';
import { spawnSkein } from './cli.js';
import { HttpClient } from './http.js';
import { freePort } from './stack.js';
import { until } from './until.js';

/** As long as a stack gives its own service. */
const START_MS = 120_000;

async function spawnBeside(t, stack, command, set) {
  const flags = Object.entries(set).flatMap(([key, value]) => ['--set', `${key}=${value}`]);
  const run = spawnSkein([command, '--config', join(stack.dir, 'run/settings.json'), ...flags]);
  const stop = (signal = 'SIGKILL') => (run.child.kill(signal), run.finished);
  t?.teardown(() => stop());
  const isReady = () => {
    assert.match(run.stdout + run.stderr, /is ready/);
    return true;
  };
  await until(isReady, `skein ${command} to start`, { timeoutMs: START_MS });
  return { pid: run.child.pid, stop };
}

export const startWorker = (t, stack) => spawnBeside(t, stack, 'worker', {});

/** Another control service on the stack's database and cache, with a client for its API. */
export async function startSecondService(t, stack, set = {}) {
  const ports = { 'api.port': await freePort(), 'admin.port': 0, 'trust.port': 0, ...set };
  const service = await spawnBeside(t, stack, 'serve', ports);
  const http = new HttpClient(`http://127.0.0.1:${ports['api.port']}`, { secret: stack.secret });
  t?.teardown(() => http.close());
  return { ...service, http, port: ports['api.port'] };
}
