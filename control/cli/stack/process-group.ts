import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

export interface ProcessStatus {
  pid: number;
  name: string;
  group: number;
  /** In clock ticks since boot: with the pid, it names a process for the whole of one boot. */
  startTime: number;
}

/** Undefined for a process that is gone, or dead and not yet reaped. */
export function processStatus(pid: number): ProcessStatus | undefined {
  let stat: string;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  } catch {
    return undefined;
  }
  const nameEnd = stat.lastIndexOf(')');
  const fields = stat.slice(nameEnd + 2).split(' ');
  const [state, group, threads, startTime] = [fields[0], fields[2], fields[17], fields[19]];
  // A zombie's other threads may still be letting go of its ports and file locks.
  if (state === 'Z' && Number(threads) <= 1) return undefined;
  const name = stat.slice(stat.indexOf('(') + 1, nameEnd);
  return { pid, name, group: Number(group), startTime: Number(startTime) };
}

export function groupMembers(group: number): ProcessStatus[] {
  return readdirSync('/proc')
    .filter((entry) => /^\d+$/.test(entry))
    .map((entry) => processStatus(Number(entry)))
    .filter((status): status is ProcessStatus => status?.group === group);
}

/** False if the group has no process left to signal. */
export function signalGroup(group: number, signal: NodeJS.Signals): boolean {
  // To kill(2), 0 and -1 mean our own group and every process.
  if (!(group > 1)) throw new RangeError(`${group} is no child's process group`);
  try {
    return process.kill(-group, signal);
  } catch {
    return false;
  }
}

/** Kills the group and waits until its ports and files are free. */
export async function endGroup(group: number): Promise<void> {
  while (signalGroup(group, 'SIGKILL') && groupMembers(group).length > 0) await sleep(10);
}
