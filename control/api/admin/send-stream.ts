import type { ServerResponse } from 'node:http';
import { setImmediate } from 'node:timers/promises';
import type { Logger } from 'pino';
import { messageOf } from '../../base/errors.js';
import type { Emit } from '../../maintenance/export/long-read.js';

export const JSON_LINES = 'application/x-ndjson';

/** While a reader stalls, the database keeps old versions of rows for it. */
const LONGEST_STALL_MS = 600_000;

function drained(response: ServerResponse): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => response.destroy(), LONGEST_STALL_MS);
    const wake = (): void => {
      clearTimeout(timer);
      response.off('drain', wake).off('close', wake);
      resolve();
    };
    response.on('drain', wake).on('close', wake);
  });
}

/** Sends at the reader's pace. A failure part-way breaks the connection, so the body has no end. */
export async function sendStream(
  response: ServerResponse,
  type: string,
  log: Logger,
  produce: (emit: Emit) => Promise<void>,
): Promise<void> {
  const emit: Emit = async (text) => {
    if (response.destroyed) throw new Error('the reader has gone, or has stalled for too long');
    if (!response.headersSent) {
      response.writeHead(200, { 'Content-Type': type, 'Cache-Control': 'no-store' });
    }
    if (!response.write(text)) await drained(response);
    await setImmediate();
  };
  try {
    await produce(emit);
    await emit('');
    response.end();
  } catch (error) {
    if (!response.headersSent && !response.destroyed) throw error;
    log.warn(`A download broke off: ${messageOf(error)}`);
    response.destroy();
  }
}
