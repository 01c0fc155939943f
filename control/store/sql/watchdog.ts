import { unavailable } from '../../base/errors.js';

const TICK_MS = 250;
/** Ticks and not time, so that a stall of this process is not blamed on the database. */
const SILENT_TICKS = 8;

/** Turns a database that has stopped answering into a quick 503, in place of slow time-outs. */
export class Watchdog {
  private silentTicks = 0;
  private outageAt = performance.now();
  private readonly waiting = new Set<(error: Error) => void>();
  private readonly timer = setInterval(() => this.tick(), TICK_MS).unref();

  constructor(private readonly message = 'The database is not answering.') {}

  /** Since the last outage, or this process's start. */
  get steadyMs(): number {
    return performance.now() - this.outageAt;
  }

  /** To be called several times a second, as long as the database answers. */
  heard(): void {
    this.silentTicks = 0;
  }

  /** The work goes on after a refusal, so a write that has its locks may yet commit. */
  guard<T>(work: () => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.silentTicks >= SILENT_TICKS) throw this.outage();
      this.waiting.add(reject);
      work()
        .then(resolve, reject)
        .finally(() => this.waiting.delete(reject));
    });
  }

  stop(): void {
    clearInterval(this.timer);
  }

  private tick(): void {
    if (++this.silentTicks < SILENT_TICKS) return;
    this.outageAt = performance.now();
    for (const reject of this.waiting) reject(this.outage());
    this.waiting.clear();
  }

  private outage(): Error {
    return unavailable(this.message);
  }
}
