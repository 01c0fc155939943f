import { renameSync, writeFileSync } from 'node:fs';

/**
 * Mode 600, and by rename, so that a reader never sees half a file. write-file-atomic would put a
 * short write in place when the disk fills.
 */
export function writePrivate(file: string, text: string): void {
  const draft = `${file}.${process.pid}`;
  writeFileSync(draft, text, { mode: 0o600, flush: true });
  renameSync(draft, file);
}
