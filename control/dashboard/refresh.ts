import { Failure } from './api.js';
import { find, show } from './dom.js';

export const messageOf = (error: unknown): string =>
  error instanceof Error ? error.message : String(error);

/** Runs `work` now, and again some seconds after each run. A tab out of sight asks for nothing. */
export function every(seconds: number, work: () => Promise<void>): void {
  const run = async () => {
    if (!document.hidden) await work();
    setTimeout(() => void run(), seconds * 1000);
  };
  void run();
}

/** Fills a card. If that fails, the card says why and dims what it had. Gives whether it worked. */
export async function fill(card: string, work: () => Promise<void>): Promise<boolean> {
  let worked = true;
  let problem = '';
  try {
    await work();
  } catch (error) {
    worked = false;
    // The banner says it once for all cards.
    const outage = error instanceof Failure && error.status === 0 && find('#outage').textContent;
    if (!outage) problem = messageOf(error);
  }
  find(card).classList.toggle('out-of-date', !worked);
  show(find(`${card} .problem`), ...(problem ? [problem] : []));
  return worked;
}

export function keepFilled(card: string, seconds: number, work: () => Promise<void>): void {
  every(seconds, async () => void (await fill(card, work)));
}

/** Makes a guard that drops an answer if a later question has been asked meanwhile. */
export function latestOnly() {
  let latest: Promise<unknown>;
  return async <T>(asking: Promise<T>): Promise<T | undefined> => {
    latest = asking;
    await asking.catch(() => undefined);
    return latest === asking ? asking : undefined;
  };
}
