import type { View } from '../../store/cache/view.js';

/** A longer wait between two views was the database's or this process's. */
const LONGEST_LOOK_MS = 500;
/** Some member beats more than twice a second. */
const SILENCE_MS = 5000;

/** Whether anybody does fan-out. The roster alone cannot tell: only the living strike off the dead. */
export class Pulse {
  private roster: string | undefined;
  private lookedAt = performance.now();
  private stillMs = 0;

  get hasStopped(): boolean {
    return this.stillMs >= SILENCE_MS;
  }

  take({ queue: { roster } }: View): void {
    const now = performance.now();
    const passedMs = Math.min(now - this.lookedAt, LONGEST_LOOK_MS);
    this.stillMs = roster === this.roster ? this.stillMs + passedMs : 0;
    [this.roster, this.lookedAt] = [roster, now];
  }
}
