import type { View } from '../../store/cache/view.js';
import { rosterIn } from './roster.js';
import { LONGEST_LOOK_MS } from './shift.js';

const LEAST_SILENCE_MS = 5000;
/** Idle members beat the less often the more they are, and may do so in step. */
const SILENCE_PER_MEMBER_MS = 1000;

/** Whether anybody does fan-out. The roster alone cannot tell: only the living strike off the dead. */
export class Pulse {
  private roster: string | undefined;
  private lookedAt = performance.now();
  private members = 0;
  private stillMs = 0;

  get hasStopped(): boolean {
    return this.stillMs >= Math.max(LEAST_SILENCE_MS, this.members * SILENCE_PER_MEMBER_MS);
  }

  take(view: View): void {
    const { roster } = view.queue;
    if (roster !== this.roster) this.members = rosterIn(view).members.length;
    const now = performance.now();
    const passedMs = Math.min(now - this.lookedAt, LONGEST_LOOK_MS);
    this.stillMs = roster === this.roster ? this.stillMs + passedMs : 0;
    [this.roster, this.lookedAt] = [roster, now];
  }
}
