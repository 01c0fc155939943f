import { Failure } from './api.js';
import { find, show } from './dom.js';

export const messageOf = (error: unknown): string =>
  error instanceof Error ? error.message : String(error);

/** Runs `work` now, and again some seconds after each run. A tab out of sight asks for nothing. */
export function every(seconds: number, work: () => Promise<unknown>): void {
  const run = async () => {
    if (!document.hidden) await work();
    setTimeout(() => void run(), seconds * 1000);
  };
  void run();
}

const latestQuestion = new Map<string, Promise<unknown>>();

/**
 * Fills a card with an answer, unless it has asked again meanwhile. After a failure the card says why,
 * and dims what it had. Gives the answer, if there is one.
 */
export async function fill<T>(
  card: string,
  asking: Promise<T>,
  display: (answer: T) => void,
): Promise<T | undefined> {
  latestQuestion.set(card, asking);
  const [outcome] = await Promise.allSettled([asking]);
  const failed = outcome.status === 'rejected';
  if (latestQuestion.get(card) === asking) {
    find(card).classList.toggle('out-of-date', failed);
    show(find(`${card} > .problem`), ...(failed ? problemIn(outcome.reason) : []));
    if (!failed) display(outcome.value);
  }
  return failed ? undefined : outcome.value;
}

function problemIn(error: unknown): string[] {
  // The banner says it once for all cards.
  const isOutage = error instanceof Failure && error.status === 0 && find('#outage').textContent;
  return isOutage ? [] : [messageOf(error)];
}
