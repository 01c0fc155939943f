// What a file says of channels. Those that it calls closed are made so ahead of its first row, so
// that no row, whatever its place in the file, finds one of them open.
import { updateChannel } from '../../../social/channels/channels.js';
import { channelId, isTag } from '../../../social/channels/names.js';
import type { ChannelRegister } from '../../../social/channels/register.js';
import { readChannels } from '../../../social/channels/store.js';
import { applyWrites } from '../../../social/writes/commit.js';
import { valueOf } from '../../../store/log/commit.js';
import type { Sql, SqlPool } from '../../../store/sql/pool.js';
import type { FileTexts } from '../file-texts.js';
import { InputError, quote } from '../input-error.js';
import type { Observer } from '../report.js';
import { RowSpool } from '../row-spool.js';
import { inBatches } from '../text/lines.js';

export interface Claim {
  channel: string;
  /** Absent if the row does not say. */
  closed?: boolean;
  line: number;
}

const REMEMBERED = 10_000;
/** Closing one takes a statement under the log's lock. */
const CHANNELS_AT_ONCE = 200;

function mustAgree({ channel, closed, line }: Claim, isClosed: boolean): void {
  if (closed === undefined || closed === isClosed) return;
  const cause = closed
    ? 'closed in the file but open in Skein, where anybody would read it; close it with channels/update, or rename it in the file'
    : "open in the file but closed in Skein; to admit the file's users to it, mark it closed";
  throw new InputError(`the channel ${quote(channel)} is ${cause}`, line);
}

/** For a chunk, under the log's lock: a channel may have changed since the file was checked. */
export function mustStillHold(register: ChannelRegister, claim: Claim): void {
  register.mustAdmit(claim.channel, true);
  mustAgree(claim, register.isClosed(claim.channel));
}

export class ChannelClaims {
  /** After `settle`: whether any is closed, in the file or in Skein. */
  anyClosed = false;
  /** Sorted by a hash, which brings each channel's claims together. */
  private readonly spool = new RowSpool<Claim & { time: number }>();
  private readonly recent = new Set<string>();

  add({ channel, closed, line }: Claim): void {
    const { recent } = this;
    if (recent.size === REMEMBERED) recent.clear();
    if (isTag(channel) || recent.size === recent.add(`${closed} ${channel}`).size) return;
    this.spool.add({ channel, closed, line, time: Number(channelId(channel)) });
  }

  /** Refuses a file that disagrees with itself or with Skein. Then stores its ids and makes its closed channels. */
  async settle(pool: SqlPool, rows: number, observer: Observer, texts?: FileTexts): Promise<void> {
    let missing = 0;
    for await (const names of this.missingClosed(pool)) missing += names.length;
    await texts?.settle(pool, rows, observer);
    if (missing === 0) return;
    observer.progress({ phase: 'loading', done: 0, total: rows });
    for await (const names of this.missingClosed(pool)) {
      if (names.length === 0) continue;
      const writes = names.map((name) => updateChannel(name, true));
      const { outcomes, seq } = await pool.transaction((sql) =>
        applyWrites(sql, writes, { imported: true }),
      );
      outcomes.forEach((outcome) => valueOf(outcome));
      await observer.committed(seq);
    }
  }

  close(): void {
    this.spool.close();
  }

  private async *missingClosed(sql: Sql): AsyncGenerator<string[]> {
    for await (const claims of inBatches(this.distinct(), CHANNELS_AT_ONCE)) {
      const stored = await readChannels(
        sql,
        claims.map(({ channel }) => channelId(channel)),
      );
      yield claims.flatMap((claim) => {
        const found = stored.get(channelId(claim.channel));
        if (found) mustAgree(claim, found.closed);
        this.anyClosed ||= (found ?? claim).closed === true;
        return !found && claim.closed ? claim.channel : [];
      });
    }
  }

  /** One for each channel. */
  private *distinct(): Generator<Claim> {
    let held: Claim | undefined;
    for (const claim of this.spool.sorted()) {
      if (held && held.channel !== claim.channel) yield held;
      if (held?.channel !== claim.channel || held.closed === undefined) held = claim;
      if (claim.closed !== !held.closed) continue;
      const [here, there] = claim.closed ? ['closed', 'open'] : ['open', 'closed'];
      const cause = `the channel ${quote(claim.channel)} is ${here} here, but ${there} on line ${held.line}`;
      throw new InputError(cause, claim.line);
    }
    if (held) yield held;
  }
}
