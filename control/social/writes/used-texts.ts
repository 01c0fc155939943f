import type { Texts } from '../../store/ids/text.js';
import type { Transaction, Write } from './write.js';

/**
 * Those of the texts whose numbers the applied writes have stored. So are those that they found stored,
 * since a repeat must bring back a text that a failover lost.
 */
export function usedTexts(
  texts: Texts,
  accepted: readonly Write<unknown>[],
  { drafts, ledger }: Transaction,
): string[] {
  const used = new Set<unknown>(drafts.facts.flat());
  for (const { probes = [], authors = [], externalIds = [] } of accepted) {
    const ids = [
      ...probes.flatMap((entry) => (drafts.holds(entry) ? [entry.owner, entry.id] : [])),
      ...authors,
      ...externalIds.filter((id) => ledger.byExternalId(id)),
    ];
    for (const id of ids) used.add(String(id));
  }
  return [...texts].flatMap(([id, text]) => (used.has(String(id)) ? text : []));
}
