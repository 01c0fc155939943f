import { barEntry } from '../../../social/graph/relationships.js';
import { reactionsKind } from '../../../social/reactions/reactions.js';
import { commitImported } from '../../../social/writes/commit.js';
import type { Write } from '../../../social/writes/write.js';
import { applyEdge, sidesOf, type EdgeChange } from '../../../store/lists/edges.js';
import type { KindRow } from '../../../store/lists/kinds.js';
import { readPositions } from '../../../store/lists/queries.js';
import { readWithheld } from '../../../store/lists/withheld.js';
import type { SqlPool } from '../../../store/sql/pool.js';
import { openRecords } from '../columns/records.js';
import { Loading } from '../loading.js';
import type { ImportOptions } from '../options.js';
import { spoolFor } from '../pairs/read.js';
import { summarize, type Observer, type Summary } from '../report.js';
import type { ByteSource } from '../text/unpack.js';
import { readReactions, type ReactionRow } from './read.js';
import { ReactionSpool } from './spool.js';
import { findTargets } from './targets.js';

/** A chunk's posts are in memory twice, with their texts. */
const LARGEST_CHUNK = 5000;

interface Reaction extends EdgeChange {
  kind: KindRow;
  author: bigint;
}

type Counts = Record<'added' | 'missing_posts' | 'withheld' | 'blocked', number>;

/**
 * Counts what the API would refuse, and goes on. A protected author is no hindrance, since the
 * reaction may be older than the protection. All is decided under the log's lock.
 */
function addReactions(reactions: readonly Reaction[]): Write<Counts> {
  let withheld = new Set<bigint>();
  let bars: (number | undefined)[] = [];
  return {
    probes: reactions.flatMap((reaction) => sidesOf(reaction.kind, reaction)),
    authors: [],
    posts: reactions.map(({ target }) => target),
    async prepare(sql) {
      withheld = await readWithheld(
        sql,
        reactions.flatMap(({ source, author }) => [source, author]),
      );
      bars = await readPositions(
        sql,
        reactions.map(({ source, author }) => barEntry(source, author)),
      );
    },
    apply({ drafts, ledger }) {
      const counts = { added: 0, missing_posts: 0, withheld: 0, blocked: 0 };
      const now = Date.now();
      reactions.forEach((reaction, index) => {
        if (!ledger.post(reaction.target)) counts.missing_posts++;
        else if (withheld.has(reaction.source) || withheld.has(reaction.author)) counts.withheld++;
        else if (bars[index] !== undefined) counts.blocked++;
        else if (applyEdge(drafts, reaction.kind, reaction, now)) counts.added++;
      });
      return counts;
    },
  };
}

/** The posts are looked up ahead of the transaction, which locks their lists before the log. */
async function commitChunk(pool: SqlPool, rows: readonly ReactionRow[], isTimed: boolean) {
  const targets = await findTargets(pool, rows);
  const reactions = rows.flatMap(({ user, name, time }, index): Reaction | [] => {
    const post = targets[index];
    if (!post) return [];
    const createdMs = isTimed ? Math.floor(time / 1000) : undefined;
    const edge = { source: user, target: post.id, createdMs };
    return { ...edge, action: 'create', kind: reactionsKind(name), author: post.author };
  });
  const { value, ...commit } = await commitImported(pool, addReactions(reactions));
  const unknown = rows.length - reactions.length;
  return { ...value, ...commit, missing_posts: value.missing_posts + unknown };
}

/** `names` is the setting reactions.kinds. */
export async function importReactions(
  file: ByteSource,
  options: ImportOptions,
  pool: SqlPool,
  names: readonly string[],
  observer: Observer,
): Promise<Summary> {
  const records = await openRecords(file, options);
  const spool = new ReactionSpool(spoolFor(records), names);
  try {
    for await (const rows of readReactions(records, options, names)) {
      for (const row of rows) spool.add(row);
      observer.progress({ phase: 'checking', rows: spool.count });
    }
    const sorted = spool.sorted();
    const isTimed = records.layout.timeColumn !== undefined;
    const loading = new Loading(spool.count, LARGEST_CHUNK, observer);
    while (loading.room > 0) {
      const rows = Array.from({ length: loading.room }, () => sorted.next().value as ReactionRow);
      await loading.commit(rows.length, () => commitChunk(pool, rows, isTimed));
    }
    const { added, existing, missing_posts, blocked, withheld } = loading.counts;
    const counts = { rows: spool.count, added, existing, self_loops: 0, missing_posts, blocked };
    return summarize(options.kind, records, { ...counts, ...(withheld && { withheld }) });
  } finally {
    spool.close();
  }
}
