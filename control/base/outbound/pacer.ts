const WINDOW = 128;
const SLOW_MS = 50;

interface Lane {
  running: number;
  waiting: (() => void)[];
}

/**
 * Lets a burst reach each server through a window of requests, so that connections are reused and
 * its listen queue does not overflow. A slow request leaves the window and holds up no other.
 */
export class Pacer {
  private readonly lanes = new Map<string, Lane>();

  async run<T>(server: string, request: () => Promise<T>): Promise<T> {
    const lane = this.lanes.get(server) ?? { running: 0, waiting: [] };
    this.lanes.set(server, lane);
    if (lane.running < WINDOW) lane.running++;
    else await new Promise<void>((resolve) => lane.waiting.push(resolve));

    let left = false;
    const leave = (): void => {
      if (left) return;
      left = true;
      const next = lane.waiting.shift();
      if (next) next();
      else if (--lane.running === 0) this.lanes.delete(server);
    };
    const timer = setTimeout(leave, SLOW_MS);
    try {
      return await request();
    } finally {
      clearTimeout(timer);
      leave();
    }
  }
}
