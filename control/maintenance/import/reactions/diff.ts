// As ../diff.ts, for reactions. The file's posts are looked up as they are staged.
import { slices } from '../../../base/concurrency/batcher.js';
import { reactorsKind } from '../../../social/reactions/reactions.js';
import { shownAccountsSql } from '../../../social/visibility/accounts.js';
import type { Sql } from '../../../store/sql/pool.js';
import { fixMoment } from '../../export/long-read.js';
import { scanReactions } from '../../export/reactions.js';
import { scanTable } from '../../export/scan.js';
import type { Difference, ReportDiff } from '../report.js';
import type { ReactionRow } from './read.js';
import { findTargets } from './targets.js';

const STAGED_AT_ONCE = 2000;
const NONE = '-1';

/** `author` is NONE where Skein has no such post, and the two ids are then the file's. */
const CREATE_STAGE = `CREATE TEMPORARY TABLE diff_reactions (
  post BIGINT NOT NULL,
  kind VARBINARY(32) NOT NULL,
  reactor BIGINT NOT NULL,
  external_id BIGINT NOT NULL,
  author BIGINT NOT NULL,
  PRIMARY KEY (post, kind, reactor, external_id)
) ENGINE = InnoDB`;

async function stage(sql: Sql, rows: readonly ReactionRow[]): Promise<void> {
  const targets = await findTargets(sql, rows);
  const values = rows.map((row, index) => {
    const post = targets[index];
    const [id = NONE, externalId = NONE] = [post?.id ?? row.skeinId, (post ?? row).externalId];
    return `(${id},'${reactorsKind(row.name).letter}',${row.user},${externalId},${post?.author ?? NONE})`;
  });
  await sql.run(`INSERT IGNORE INTO diff_reactions VALUES ${values.join()}`);
}

const IS_STORED =
  `t.author <> ${NONE} AND EXISTS (SELECT 1 FROM entries e FORCE INDEX (by_id) ` +
  'WHERE e.owner = t.post AND e.kind = t.kind AND e.id = t.reactor)';
const VERDICT = `IF(${shownAccountsSql('t.reactor', 't.author')}, IF(${IS_STORED}, 'same', 'missing'), 'withheld')`;
const IS_EXTRA =
  'NOT EXISTS (SELECT 1 FROM diff_reactions d ' +
  'WHERE d.post = t.owner AND d.kind = t.kind AND d.reactor = t.id)';

const orNull = (id: string): string | null => (id === NONE ? null : id);

/** Reports each difference as an export's first four columns. */
export async function diffReactions(
  sql: Sql,
  batches: AsyncIterable<ReactionRow[]>,
  report: ReportDiff,
) {
  const counts = { rows: 0, self_loops: 0, same: 0, missing: 0, extra: 0, withheld: 0 };
  await sql.run(CREATE_STAGE);
  await fixMoment(sql);
  for await (const batch of batches) {
    for (const rows of slices(batch, STAGED_AT_ONCE)) await stage(sql, rows);
    counts.rows += batch.length;
  }

  const key = ['post', 'kind', 'reactor', 'external_id'];
  type Staged = [string, Buffer, string, string, 'same' | 'missing' | 'withheld'];
  const staged = { table: 'diff_reactions', key, columns: [...key, VERDICT] };
  for await (const rows of scanTable<Staged>(sql, staged)) {
    const missing: Difference[] = [];
    for (const [post, kind, user, externalId, found] of rows) {
      counts[found]++;
      if (found !== 'missing') continue;
      missing.push([user, orNull(externalId), kind.toString('latin1', 1), orNull(post)]);
    }
    await report('missing', missing);
  }

  for await (const reactions of scanReactions(sql, IS_EXTRA)) {
    counts.extra += reactions.length;
    const extra = reactions.map(({ user, post, name }): Difference => {
      return [user, post.externalId?.toString() ?? null, name, String(post.id)];
    });
    await report('extra', extra);
  }
  return counts;
}
