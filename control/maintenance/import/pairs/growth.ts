// What a chunk's rows add to their lists.
import type { Summary } from '../../../base/addon.js';
import { listValues } from '../../../store/lists/list.js';
import { eachRow, type Chunk, type Share } from './chunk.js';
import { Verdict } from './verdicts.js';

interface Growth {
  list: Share;
  firstPosition: number;
  /** As it will be. */
  summary: Summary;
}

function grow(list: Share, summary: Summary, verdicts: Uint8Array): Growth | undefined {
  const firstPosition = summary.next;
  eachRow(list, (row) => {
    if (verdicts[row] === Verdict.add) summary.next++;
  });
  if (summary.next === firstPosition) return undefined;
  if (summary.count === 0) summary.oldest = firstPosition;
  summary.count += summary.next - firstPosition;
  summary.newest = summary.next - 1;
  summary.version++;
  return { list, firstPosition, summary };
}

/** Those of the lists that grow. It moves their summaries. */
export const growthsOf = (
  lists: readonly Share[],
  summaries: Summary[],
  verdicts: Uint8Array,
): Growth[] =>
  lists.flatMap((list, index) => grow(list, summaries[index] as Summary, verdicts) ?? []);

export function* entryRows(growths: readonly Growth[], { createdMs }: Chunk, verdicts: Uint8Array) {
  for (const { list, firstPosition } of growths) {
    const key = listValues(list);
    let position = firstPosition;
    for (let at = list.start; at < list.end; at++) {
      const row = list.rows[at] as number;
      if (verdicts[row] !== Verdict.add) continue;
      yield `${key},${position++},${list.ids[row] as bigint},${createdMs[row] as number}`;
    }
  }
}
