import {
  closeSync,
  fstatSync,
  ftruncateSync,
  openSync,
  readSync,
  statSync,
  writeFileSync,
} from 'node:fs';

const LARGEST_LOG = 10 * 2 ** 20;
const PAUSE_MS = 1000;

/** Empties the file in place, since its server keeps it open. Gives its newest whole lines. */
function takeTail(file: string): Buffer {
  const fd = openSync(file, 'r+');
  try {
    const tail = Buffer.alloc(LARGEST_LOG);
    const length = readSync(fd, tail, { position: Math.max(0, fstatSync(fd).size - LARGEST_LOG) });
    ftruncateSync(fd);
    return tail.subarray(tail.indexOf('\n') + 1, length);
  } finally {
    closeSync(fd);
  }
}

/** Moves the end of each log that grows too large to `NAME.1`, until the result is called. */
export function keepLogsBounded(files: string[], report?: (message: string) => void): () => void {
  const failing = new Set<string>();
  const timer = setInterval(() => {
    for (const file of files) {
      try {
        if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) <= LARGEST_LOG) continue;
        // Emptied first, which makes room on a full disk.
        writeFileSync(`${file}.1`, takeTail(file), { mode: 0o600 });
        failing.delete(file);
      } catch (error) {
        if (!failing.has(file)) report?.(`could not rotate ${file}: ${(error as Error).message}`);
        failing.add(file);
      }
    }
  }, PAUSE_MS).unref();
  return () => clearInterval(timer);
}
