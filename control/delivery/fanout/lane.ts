import { Alarm } from '../../base/concurrency/alarm.js';
import { messageOf } from '../../base/errors.js';
import type { View } from '../../store/cache/view.js';

const BACK_OFF_MS = { first: 50, longest: 10_000 };

interface Failure {
  message: string;
  backOffMs: number;
  retryAt: number;
  /** How often an operator had asked for a retry by then. */
  retries: number;
}

/** When a series of turns may take its next. Nothing is ever given up: a failed turn is retried. */
export class Lane {
  private readonly alarm = new Alarm();
  private failure: Failure | undefined;

  get error(): string | undefined {
    return this.failure?.message;
  }

  /** Whether it is paused, or backing off. */
  isHeld({ queue }: View): boolean {
    const { failure } = this;
    return (
      queue.paused || (failure?.retries === queue.retries && performance.now() < failure.retryAt)
    );
  }

  async attempt({ queue: { retries } }: View, turn: () => Promise<void>): Promise<void> {
    try {
      await turn();
      this.failure = undefined;
    } catch (error) {
      const doubled = (this.failure?.backOffMs ?? 0) * 2 || BACK_OFF_MS.first;
      const backOffMs = Math.min(doubled, BACK_OFF_MS.longest);
      const retryAt = performance.now() + backOffMs;
      this.failure = { message: messageOf(error), backOffMs, retryAt, retries };
      throw error;
    }
  }

  /** Throws while the last turn has failed, so that the log does not say that it works again. */
  async rest(atMostMs: number): Promise<void> {
    await this.alarm.sleep(atMostMs);
    if (this.failure) throw new Error(this.failure.message);
  }

  wake(): void {
    this.alarm.ringWithin(0);
  }

  /** For other work than that which failed. */
  reset(): void {
    this.failure = undefined;
    this.wake();
  }
}
