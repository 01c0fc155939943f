// A supervisor that is killed outright leaves its children running. It keeps a record of them, by
// which the next one ends exactly those, and no stranger that has since been given the same pid.
import { readFileSync, rmSync } from 'node:fs';
import { readJson, writeJson, type StackPaths } from './directory.js';
import { endGroup, groupMembers, processStatus, type ProcessStatus } from './process-group.js';

interface ChildrenRecord {
  boot: string;
  leaders: ProcessStatus[];
}

const bootId = () => readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();

export function recordChildren(paths: StackPaths, pids: number[]): void {
  const leaders = pids.flatMap((pid) => processStatus(pid) ?? []);
  writeJson(paths.children, { boot: bootId(), leaders } satisfies ChildrenRecord);
}

/** Returns how many servers were still running. Call only while holding the directory's claim. */
export async function endLeftovers(paths: StackPaths): Promise<number> {
  const record = readJson(paths.children) as ChildrenRecord | undefined;
  const leftovers = record?.boot === bootId() ? record.leaders.filter(isStillOurs) : [];
  await Promise.all(leftovers.map(({ pid }) => endGroup(pid)));
  rmSync(paths.children, { force: true });
  return leftovers.length;
}

function isStillOurs(leader: ProcessStatus): boolean {
  const now = processStatus(leader.pid);
  if (now) return now.startTime === leader.startTime;
  return groupMembers(leader.pid).some(({ name }) => name === leader.name);
}
