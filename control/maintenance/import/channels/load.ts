import { channelId } from '../../../social/channels/names.js';
import { commitImported } from '../../../social/writes/commit.js';
import type { Write } from '../../../social/writes/write.js';
import { applyEdge, sidesOf } from '../../../store/lists/edges.js';
import { KINDS } from '../../../store/lists/kinds.js';
import { readWithheld } from '../../../store/lists/withheld.js';
import type { SqlPool } from '../../../store/sql/pool.js';
import { openRecords } from '../columns/records.js';
import type { ImportOptions } from '../options.js';
import { spoolFor } from '../pairs/read.js';
import { summarize, type Observer, type Summary } from '../report.js';
import { loadRows, type Dated } from '../row-load.js';
import { RowSpool } from '../row-spool.js';
import type { ByteSource } from '../text/unpack.js';
import { ChannelClaims, mustStillHold } from './claims.js';
import { readChannelFollows, type ChannelFollowRow } from './read.js';

const FOLLOWS = KINDS['channel-follows'];

/** Like a service token, it founds channels and admits to closed ones. */
function addFollows(rows: Dated<ChannelFollowRow>[]): Write<Record<'added' | 'withheld', number>> {
  const edges = rows.map((row) => {
    return { ...row, action: 'create' as const, source: row.user, target: channelId(row.channel) };
  });
  let withheld = new Set<bigint>();
  return {
    probes: edges.flatMap((edge) => sidesOf(FOLLOWS, edge)),
    authors: [],
    channels: Array.from(new Set(rows.map(({ channel }) => channel)), (name) => ({ name })),
    async prepare(sql) {
      withheld = await readWithheld(
        sql,
        rows.map(({ user }) => user),
      );
    },
    apply({ drafts, ledger }) {
      for (const row of rows) mustStillHold(ledger.channels, row);
      const allowed = edges.filter(({ user }) => !withheld.has(user));
      for (const { channel } of allowed) ledger.channels.use(channel);
      const now = Date.now();
      const added = allowed.filter((edge) => applyEdge(drafts, FOLLOWS, edge, now));
      return { added: added.length, withheld: edges.length - allowed.length };
    },
  };
}

export async function importChannelFollows(
  file: ByteSource,
  options: ImportOptions,
  pool: SqlPool,
  observer: Observer,
): Promise<Summary> {
  const records = await openRecords(file, options);
  const follows = readChannelFollows(records, options);
  const spool = new RowSpool<ChannelFollowRow>(spoolFor(records));
  const claims = new ChannelClaims();
  async function* batches() {
    for await (const rows of follows) {
      for (const row of rows) claims.add(row);
      yield rows;
    }
  }
  const { usual } = await loadRows(records, observer, {
    batches: batches(),
    spool,
    beforeLoading: (rows) => claims.settle(pool, rows, observer, options.texts),
    async commit(rows) {
      const { value, ...commit } = await commitImported(pool, addFollows(rows));
      return { ...value, ...commit };
    },
  }).finally(() => claims.close());
  return summarize(options.kind, records, usual);
}
