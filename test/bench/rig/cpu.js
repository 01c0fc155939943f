import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';

const TICKS_PER_SECOND = Number(execFileSync('getconf', ['CLK_TCK'], { encoding: 'utf8' }));

function readStat(pid) {
  const text = readFileSync(`/proc/${pid}/stat`, 'utf8');
  // Fields 3 and on of proc(5). The name before them may hold spaces.
  const fields = text.slice(text.lastIndexOf(')') + 2).split(' ');
  return { parent: Number(fields[1]), ticks: Number(fields[11]) + Number(fields[12]) };
}

function isChildOf(parents, pid) {
  try {
    return parents.includes(readStat(pid).parent);
  } catch (error) {
    if (error.code === 'ENOENT' || error.code === 'ESRCH') return false;
    throw error;
  }
}

/**
 * Returns a function that gives the user and system seconds used since this call by the processes,
 * their threads and, unless told otherwise, their children. It throws if one of them has died.
 */
export function startCpuMeter(pids, { childrenToo = true } = {}) {
  const children = readdirSync('/proc').filter(
    (name) => childrenToo && /^\d+$/.test(name) && isChildOf(pids, name),
  );
  const ticks = () => [...pids, ...children].reduce((sum, pid) => sum + readStat(pid).ticks, 0);
  const before = ticks();
  return () => (ticks() - before) / TICKS_PER_SECOND;
}
