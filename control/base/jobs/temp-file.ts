import { randomUUID } from 'node:crypto';
import {
  appendFile,
  appendFileSync,
  closeSync,
  fstatSync,
  openSync,
  readSync,
  unlinkSync,
  writeSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { promisify } from 'node:util';

/** A file with no name: the system frees it when the process ends, however it ends. */
export class TempFile {
  /** Threads share descriptors, so a worker can adopt one that the main thread opened. */
  constructor(readonly fd: number) {}

  static create(): TempFile {
    const path = join(tmpdir(), `skein-import-${randomUUID()}`);
    const fd = openSync(path, 'wx+', 0o600);
    unlinkSync(path);
    return new TempFile(fd);
  }

  get size(): number {
    return fstatSync(this.fd).size;
  }

  append(bytes: Uint8Array): Promise<void> {
    return promisify(appendFile)(this.fd, bytes);
  }

  appendSync(bytes: Uint8Array): void {
    appendFileSync(this.fd, bytes);
  }

  writeSync(position: number, bytes: Uint8Array): void {
    for (let done = 0; done < bytes.length;) {
      done += writeSync(this.fd, bytes, done, bytes.length - done, position + done);
    }
  }

  /** Gives fewer bytes than asked for only at the end of the file. */
  readSync(position: number, length: number): Buffer {
    const bytes = Buffer.allocUnsafeSlow(length);
    let done = 0;
    while (done < length) {
      const count = readSync(this.fd, bytes, done, length - done, position + done);
      if (count === 0) break;
      done += count;
    }
    return bytes.subarray(0, done);
  }

  async *chunks(): AsyncGenerator<Buffer> {
    for (let position = 0; ;) {
      const chunk = this.readSync(position, 65536);
      if (chunk.length === 0) return;
      position += chunk.length;
      yield chunk;
      await setImmediate();
    }
  }

  close(): void {
    closeSync(this.fd);
  }
}
