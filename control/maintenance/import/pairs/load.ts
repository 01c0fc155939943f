import { importEdges } from '../../../social/graph/edges.js';
import { ruleOf } from '../../../social/graph/rules.js';
import type { EdgeChange } from '../../../store/lists/edges.js';
import type { SqlPool } from '../../../store/sql/pool.js';
import { isFollows, isIdList, type PairKind } from '../../export/data-kind.js';
import { openRecords } from '../columns/records.js';
import { Loading } from '../loading.js';
import type { ImportOptions } from '../options.js';
import { summarize, type Observer, type Summary } from '../report.js';
import type { PairSpool } from '../spool.js';
import type { ByteSource } from '../text/unpack.js';
import { Appender } from './append.js';
import { take, type Chunk } from './chunk.js';
import { loadFirstFollows } from './first-follows.js';
import { readPairs, spoolFor } from './read.js';
import { inStripes, stripesFor } from './stripes.js';

/** In pairs. A rule that reaches beyond its edge may touch eight lists. */
const LARGEST_CHUNK = { appended: 400_000, plainEdges: 30_000, farReaching: 5000 };

/** No more than these load as fast in the live tables. */
const FEW_FOLLOWS = 150_000;

const changesOf = ({ from, to, createdMs }: Chunk) =>
  Array.from(from, (source, row): EdgeChange => {
    return { action: 'create', source, target: to[row] as bigint, createdMs: createdMs[row] };
  });

async function loadInChunks(
  pool: SqlPool,
  kind: PairKind,
  spool: PairSpool,
  fixedMs: number | undefined,
  observer: Observer,
) {
  // The largest imports have a way of their own. Any other kind is written as the API would.
  const inBulk = isFollows(kind) || isIdList(kind);
  const { probes, partedByBlock } = ruleOf(kind);
  const largest = LARGEST_CHUNK[inBulk ? 'appended' : probes ? 'farReaching' : 'plainEdges'];
  const isEdge = kind.opposite !== undefined;
  const stripes = inBulk ? await stripesFor(pool, spool.count * (isEdge ? 2 : 1)) : 1;
  const pairs = inStripes(spool, stripes, isEdge);
  const loading = new Loading(spool.count, largest, observer);
  const appender = new Appender(pool, kind);
  while (loading.room > 0) {
    const chunk = take(pairs, loading.room, fixedMs);
    await loading.commit(chunk.from.length, () =>
      inBulk ? appender.commit(chunk, loading.alone) : importEdges(pool, kind, changesOf(chunk)),
    );
  }
  const { added, existing, withheld, blocked } = loading.counts;
  return { added, existing, ...(withheld && { withheld }), ...(partedByBlock && { blocked }) };
}

export async function importPairs(
  file: ByteSource,
  options: ImportOptions,
  pool: SqlPool,
  observer: Observer,
): Promise<Summary> {
  const kind = options.kind as PairKind;
  const records = await openRecords(file, options);
  const spool = spoolFor(records);
  try {
    const { rows, self_loops } = await readPairs(records, options, spool, (checked) =>
      observer.progress({ phase: 'checking', rows: checked }),
    );
    await options.texts?.settle(pool, spool.count, observer);
    const fixedMs = records.layout.timeColumn === undefined ? Date.now() : undefined;
    const isLargeGraph = isFollows(kind) && spool.count > FEW_FOLLOWS;
    const first = isLargeGraph && (await loadFirstFollows(pool, spool, fixedMs, observer));
    const { added, existing, ...skipped } =
      first || (await loadInChunks(pool, kind, spool, fixedMs, observer));
    return summarize(kind, records, { rows, added, existing, self_loops, ...skipped });
  } finally {
    spool.close();
  }
}
