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
import type { ImportOptions } from '../options.js';
import { spoolFor } from '../pairs/read.js';
import { summarize, type Observer, type Summary } from '../report.js';
import { loadRows, type Dated } from '../row-load.js';
import type { ByteSource } from '../text/unpack.js';
import { readReactions, type ReactionRow } from './read.js';
import { ReactionSpool } from './spool.js';
import { findTargets } from './targets.js';

interface Reaction extends EdgeChange {
  kind: KindRow;
  author: bigint;
}

type Counts = Record<'added' | 'missing_posts' | 'withheld' | 'blocked', number>;

/**
 * Counts what the API would refuse, and goes on. A protected author or a closed channel is no
 * hindrance, since the user may have had access at the time. All is decided under the log's lock.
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
async function commitChunk(pool: SqlPool, rows: readonly Dated<ReactionRow>[]) {
  const targets = await findTargets(pool, rows);
  const reactions = rows.flatMap(({ user, name, createdMs }, index): Reaction | [] => {
    const post = targets[index];
    if (!post) return [];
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
  const { usual, missing_posts, blocked } = await loadRows(records, observer, {
    batches: readReactions(records, options, names),
    spool: new ReactionSpool(spoolFor(records), names),
    beforeLoading: (rows) => options.texts?.settle(pool, rows, observer),
    commit: (rows) => commitChunk(pool, rows),
  });
  return summarize(options.kind, records, { ...usual, missing_posts, blocked });
}
