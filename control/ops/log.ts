import { writeSync } from 'node:fs';
import { pino, type Logger } from 'pino';
import type { Settings } from '../base/settings/schema.js';
import { logMovesTo } from '../store/sql/failover/moves.js';

const MOST_WAITING_BYTES = 2 ** 20;
const RETRY_MS = 100;

/**
 * Standard output as a log's destination that never waits and never throws. What a full disk or
 * pipe does not take is kept for later, up to a bound, and the lines past that are counted.
 */
class LogOutput {
  // Node makes a pipe or a socket non-blocking when it first opens process.stdout.
  private readonly fd = process.stdout.fd;
  private readonly waiting: Buffer[] = [];
  private waitingBytes = 0;
  private lost = 0;
  private retry?: NodeJS.Timeout;

  constructor(private readonly reportLost: (lines: number) => void) {
    process.once('exit', () => this.flush());
  }

  write(line: string): void {
    if (this.waitingBytes >= MOST_WAITING_BYTES) {
      this.lost++;
      return;
    }
    const bytes = Buffer.from(line);
    this.waiting.push(bytes);
    this.waitingBytes += bytes.length;
    if (!this.retry) this.flush();
  }

  private flush(): void {
    this.retry = undefined;
    try {
      for (let bytes; (bytes = this.waiting[0]);) {
        const written = writeSync(this.fd, bytes);
        this.waitingBytes -= written;
        if (written < bytes.length) this.waiting[0] = bytes.subarray(written);
        else this.waiting.shift();
      }
    } catch {
      this.retry = setTimeout(() => this.flush(), RETRY_MS).unref();
      return;
    }
    const { lost } = this;
    this.lost = 0;
    if (lost > 0) this.reportLost(lost);
  }
}

export function createLog(settings: Settings): Logger {
  const output = new LogOutput((lost) => log.error({ lost }, 'Lines of this log were dropped'));
  // A failed statement's text may hold a subscriber's secret, or a post.
  const log: Logger = pino({ level: settings.log.level, redact: ['err.sql'] }, output);
  logMovesTo(log);
  return log;
}
