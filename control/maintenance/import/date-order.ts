// 01/02/2024 is unclear alone, but not in a file that also has 13/02/2024.
import { openRecords } from './columns/records.js';
import type { ImportOptions } from './options.js';
import { openPosts } from './posts/read.js';
import { orderShownBy, UnclearDateOrder, type DateOrder } from './text/times.js';
import type { ByteSource } from './text/unpack.js';

async function* timesIn(file: ByteSource, options: ImportOptions) {
  if (options.kind === 'posts') {
    for await (const { values } of (await openPosts(file, options)).records) yield [values.time];
  } else {
    const { layout, batches } = await openRecords(file, options);
    for await (const rows of batches) yield rows.map(({ cells }) => cells[layout.timeColumn ?? -1]);
  }
}

/** Runs `read` again, with the order that the file's clear dates agree on, if it meets an unclear one. */
export async function withDateOrder<T>(
  file: ByteSource,
  options: ImportOptions,
  read: (options: ImportOptions) => Promise<T>,
): Promise<T> {
  try {
    return await read(options);
  } catch (error) {
    if (!(error instanceof UnclearDateOrder)) throw error;
    const orders = new Set<DateOrder>();
    for await (const times of timesIn(file, options)) {
      for (const time of times) orders.add(orderShownBy(time ?? ''));
    }
    const [dateOrder, rival] = [...orders].filter(Boolean);
    if (!dateOrder || rival) throw error;
    return read({ ...options, dateOrder });
  }
}
