import pLimit, { type LimitFunction } from 'p-limit';
import { within } from '../concurrency/time.js';

const WINDOW = 128;
const SLOW_MS = 50;

/**
 * Lets a burst reach each server through a window of requests, so that connections are reused and
 * its listen queue does not overflow. A slow request leaves the window and holds up no other.
 */
export class Pacer {
  private readonly lanes = new Map<string, { window: LimitFunction; requests: number }>();

  async run<T>(server: string, request: () => Promise<T>): Promise<T> {
    const lane = this.lanes.get(server) ?? { window: pLimit(WINDOW), requests: 0 };
    this.lanes.set(server, lane);
    lane.requests++;
    const { reply } = await lane.window(async () => {
      const reply = request();
      await within(SLOW_MS, Promise.allSettled([reply]));
      return { reply };
    });
    if (--lane.requests === 0) this.lanes.delete(server);
    return reply;
  }
}
