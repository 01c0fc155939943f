import type { Source } from '../cache/source.js';
import { addon, type CacheKey, type Entries, type Summary } from '../../base/addon.js';
import { readItems } from '../ids/table.js';
import type { IdSort } from '../ids/text.js';
import { hasAppIds } from './kinds.js';
import { readGuardedSummaries, readStretches, type OwnedSummary, type Stretch } from './queries.js';

const { blockPositions } = addon;
const NONE: Entries = new BigUint64Array();

const headNumber = (summary: Summary): number => Math.floor(summary.next / blockPositions);

function stretchOf(key: CacheKey, summary: Summary): Stretch {
  const start = (key.block ?? headNumber(summary)) * blockPositions;
  return {
    kind: key.kind,
    owner: key.owner,
    low: Math.max(start, summary.oldest),
    high: Math.min(start + blockPositions - 1, summary.count > 0 ? summary.newest : -1),
  };
}

/**
 * Heads and blocks, each read in one snapshot with its list's version. A withheld account's lists
 * have no head, so that the module leaves them to the service. They carry their ids' texts, if any.
 */
export const blockSource = (sort: IdSort): Source => ({
  batchSize: 64,
  journaled: true,

  versionOf: (key, bytes) => addon.openBlock(key, bytes)?.version,

  load: (pool, keys) =>
    pool.snapshot(async (sql) => {
      const summaries = await readGuardedSummaries(sql, keys);
      const wanted = keys.map((key, index) => ({ key, summary: summaries[index] as OwnedSummary }));
      const entries = await readStretches(
        sql,
        wanted.map(({ key, summary }) => stretchOf(key, summary)),
      );
      const hasTexts = keys.map(({ kind }) => sort === 'text' && hasAppIds(kind));
      const items = await readItems(
        sql,
        entries.map((run, at) => (hasTexts[at] ? run : NONE)),
      );
      return wanted.map(({ key, summary }, index) =>
        (key.block === undefined ? !summary.withheld : key.block < headNumber(summary))
          ? addon.packBlock(
              key,
              summary,
              entries[index] as Entries,
              hasTexts[index] ? items[index] : undefined,
            )
          : undefined,
      );
    }),
});
