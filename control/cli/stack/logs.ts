import * as fs from 'node:fs';
import { pause } from '../../base/concurrency/time.js';
import { messageOf } from '../../base/errors.js';

const LARGEST_LOG = 10 * 2 ** 20;
const PAUSE_MS = 1000;

/** Empties the file in place, since its server keeps it open. Gives its newest whole lines. */
function takeTail(file: string): Buffer {
  const fd = fs.openSync(file, 'r+');
  try {
    const tail = Buffer.alloc(LARGEST_LOG);
    const length = fs.readSync(fd, tail, {
      position: Math.max(0, fs.fstatSync(fd).size - LARGEST_LOG),
    });
    fs.ftruncateSync(fd);
    return tail.subarray(tail.indexOf('\n') + 1, length);
  } finally {
    fs.closeSync(fd);
  }
}

/** Until the signal, moves the end of each log that grows too large to `NAME.1`. */
export async function keepLogsBounded(
  files: string[],
  until: AbortSignal,
  report?: (message: string) => void,
): Promise<void> {
  const failing = new Set<string>();
  while (!until.aborted) {
    for (const file of files) {
      try {
        if ((fs.statSync(file, { throwIfNoEntry: false })?.size ?? 0) <= LARGEST_LOG) continue;
        // Emptied first, which makes room on a full disk.
        fs.writeFileSync(`${file}.1`, takeTail(file), { mode: 0o600 });
        failing.delete(file);
      } catch (error) {
        if (!failing.has(file)) report?.(`could not rotate ${file}: ${messageOf(error)}`);
        failing.add(file);
      }
    }
    await pause(PAUSE_MS, until);
  }
}
