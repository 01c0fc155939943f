// SIGSTOP returns at once, and on a busy machine a server's other threads go on answering for a while.
import { readdirSync, readFileSync } from 'node:fs';
import { processStatus, signalGroup } from '../../dist/cli/stack/process-group.js';

const PATIENCE_MS = 30_000;

function isRunning(pid) {
  const runs = (thread) =>
    !/\) [TtZX] /.test(readFileSync(`/proc/${pid}/task/${thread}/stat`, 'utf8'));
  try {
    return readdirSync(`/proc/${pid}/task`).some(runs);
  } catch {
    // A thread has ended meanwhile, or the whole process.
    return processStatus(pid) !== undefined;
  }
}

function awaitStopped(pid) {
  const deadline = Date.now() + PATIENCE_MS;
  while (isRunning(pid)) {
    if (Date.now() > deadline) throw new Error(`process ${pid} did not stop`);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
  }
}

export function freezeProcess(pid) {
  process.kill(pid, 'SIGSTOP');
  awaitStopped(pid);
}

/** Waits for the leader. The others are nginx's workers, whose one thread stops at once. */
export function freezeGroup(leader) {
  signalGroup(leader, 'SIGSTOP');
  awaitStopped(leader);
}
