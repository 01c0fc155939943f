// A running nginx, as /proc shows it.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../base/errors.js';

/** nginx tries a busy port for 2.5 seconds before it gives up. */
const RELOAD_MS = 8000;
const POLL_MS = 20;

/** Empty for a process that is gone. */
function readProcess(pid: number | string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

/** Throws unless the file names an nginx master that this process may signal. */
export function findMaster(pidFile: string): number {
  try {
    const pid = Number(readFileSync(pidFile, 'utf8'));
    // A stale file may name a stranger, which SIGHUP would end.
    if (!readProcess(pid, 'cmdline').startsWith('nginx: master process')) {
      throw new Error('it names no nginx master process');
    }
    process.kill(pid, 0);
    return pid;
  } catch (cause) {
    throw new Error(`Cannot reach nginx by ${pidFile}: ${messageOf(cause)}`, { cause });
  }
}

const acceptingWorkers = (master: number): string[] =>
  (readProcess(master, `task/${master}/children`).match(/\d+/g) ?? []).filter((pid) =>
    /^nginx: worker process(?! is)/.test(readProcess(pid, 'cmdline')),
  );

/** Resolves once only new workers take connections. nginx tells of a refusal in its log alone. */
export async function reload(master: number): Promise<void> {
  const old = new Set(acceptingWorkers(master));
  process.kill(master, 'SIGHUP');
  for (const end = performance.now() + RELOAD_MS; performance.now() < end;) {
    await sleep(POLL_MS);
    const workers = acceptingWorkers(master);
    if (workers.length > 0 && !workers.some((pid) => old.has(pid))) return;
  }
  throw new Error(`nginx did not reload in ${RELOAD_MS / 1000} s; its error log has the cause`);
}
