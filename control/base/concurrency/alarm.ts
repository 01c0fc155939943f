/** A sleep that others can shorten, also before it begins. For one sleeper. */
export class Alarm {
  private ringsAt = Infinity;
  private timer: NodeJS.Timeout | undefined;
  private sleeper: (() => void) | undefined;

  ringWithin(ms: number): void {
    const time = performance.now() + ms;
    if (time >= this.ringsAt) return;
    this.ringsAt = time;
    this.set();
  }

  async sleep(atMostMs: number): Promise<void> {
    this.ringsAt = Math.min(this.ringsAt, performance.now() + atMostMs);
    await new Promise<void>((resolve) => {
      this.sleeper = resolve;
      this.set();
    });
    this.sleeper = undefined;
    clearTimeout(this.timer);
    this.ringsAt = Infinity;
  }

  private set(): void {
    if (!this.sleeper) return;
    clearTimeout(this.timer);
    this.timer = setTimeout(this.sleeper, Math.max(0, this.ringsAt - performance.now()));
  }
}
