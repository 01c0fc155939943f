import { randomUUID } from 'node:crypto';
import { createWriteStream, rmSync } from 'node:fs';
import { open, realpath, rename, rm, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { messageOf } from '../base/errors.js';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

async function replace(path: string, fill: (file: Writable) => Promise<void>): Promise<void> {
  const partial = `${path}.${randomUUID().slice(0, 8)}.partial`;
  const abandon = (signal: NodeJS.Signals): void => {
    rmSync(partial, { force: true });
    process.kill(process.pid, signal);
  };
  for (const signal of SIGNALS) process.once(signal, abandon);
  try {
    const file = await open(partial, 'wx', 0o600);
    await fill(file.createWriteStream({ flush: true }));
    await rename(partial, path);
    const directory = await open(dirname(path));
    await directory.sync().finally(() => directory.close());
  } finally {
    await rm(partial, { force: true });
    for (const signal of SIGNALS) process.off(signal, abandon);
  }
}

/**
 * Writes a file that only its owner can read, and that takes its name once it is whole and on disk.
 * Gives its size, or nothing for a pipe or a device, which is written as it is.
 */
export async function saveFile(path: string, body: AsyncIterable<Buffer>) {
  const fill = (file: Writable) =>
    /\.gz$/i.test(path) ? pipeline(body, createGzip(), file) : pipeline(body, file);
  try {
    const old = await stat(path).catch(() => undefined);
    if (old && !old.isFile()) {
      await fill(createWriteStream(path));
      return undefined;
    }
    const target = old ? await realpath(path) : path;
    await replace(target, fill);
    return (await stat(target)).size;
  } catch (cause) {
    throw new Error(`${path} was not written: ${messageOf(cause)}`, { cause });
  }
}
