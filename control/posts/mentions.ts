import { slices } from '../concurrency/batcher.js';
import { nameKey, parseScreenName } from '../users/names.js';

const MOST_MENTIONS = 50;
/** Not after a name's own characters, as in an e-mail address, nor inside a URL's path. */
const MENTION = /(?<![\p{L}\p{M}\p{Nd}_@/])@([\p{L}\p{M}\p{Nd}_-]+)/gu;

function namesIn(text: string): string[] {
  const names = new Set<string>();
  for (const [, written = ''] of text.includes('@') ? text.matchAll(MENTION) : []) {
    const name = parseScreenName(written);
    if (name !== undefined && names.add(nameKey(name)).size === MOST_MENTIONS) break;
  }
  return [...names];
}

/** For each text, the users it names with an @. */
export async function findMentions(
  texts: readonly string[],
  idsByName: (names: string[]) => Promise<(bigint | undefined)[]>,
): Promise<bigint[][]> {
  const named = texts.map(namesIn);
  const ids = new Map<string, bigint | undefined>();
  for (const names of slices([...new Set(named.flat())], 900)) {
    for (const [index, id] of (await idsByName(names)).entries()) ids.set(names[index] ?? '', id);
  }
  return named.map((names) => [...new Set(names.flatMap((name) => ids.get(name) ?? []))]);
}
