/**
 * Shares work among callers who name the same thing. Work that has started may predate a write, so
 * nobody joins it: later callers wait for it, and share the next run.
 */
export class Coalescer<T> {
  private readonly running = new Map<string, { current: Promise<T>; next?: Promise<T> }>();

  run(name: string, work: () => Promise<T>): Promise<T> {
    const earlier = this.running.get(name);
    if (earlier) {
      const again = (): Promise<T> => this.run(name, work);
      return (earlier.next ??= earlier.current.then(again, again));
    }
    const current = work().finally(() => this.running.delete(name));
    this.running.set(name, { current });
    return current;
  }
}

/** For work whose result may be a little old: a call made while it runs joins that run. */
export function joinable<T, Args extends unknown[]>(work: (...args: Args) => Promise<T>) {
  let running: Promise<T> | undefined;
  return (...args: Args) => (running ??= work(...args).finally(() => (running = undefined)));
}
