import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import spawnHooks from 'process-on-spawn';

// tap would load itself into every child process, which should run as it does for a user.
spawnHooks.removeAllListeners();
delete process.env.NODE_OPTIONS;

/** For a child that reaches a registry. Node reads that file at every start, which is slow. */
export const CERTIFICATES_ENV = { NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS };
delete process.env.NODE_EXTRA_CA_CERTS;

export const checkout = fileURLToPath(new URL('../..', import.meta.url));

/**
 * Starts a program. `stdout` and `stderr` on the result grow as it prints, and `finished`
 * resolves to {code, signal, stdout, stderr}. Options are spawn's, and `input` for standard input.
 */
export function spawnProgram(command, args, { input, env, ...options } = {}) {
  const child = spawn(command, args, { env: { ...process.env, ...env }, ...options });
  const run = { child, stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => (run[name] += text));
  }
  // A program may rightly stop before it has read all its input.
  child.stdin.on('error', () => {}).end(input);
  // A frozen program acts on no signal until it is thawed.
  const endWithUs = () => child.kill() && child.kill('SIGCONT');
  process.on('exit', endWithUs);
  run.finished = once(child, 'close').then(([code, signal]) => {
    process.off('exit', endWithUs);
    return { code, signal, stdout: run.stdout, stderr: run.stderr };
  });
  return run;
}

export const spawnSkein = (args, { root = checkout, ...options } = {}) =>
  spawnProgram(process.execPath, [join(root, 'control/cli/skein.js'), ...args], options);

export const runSkein = (args, options) => spawnSkein(args, options).finished;
