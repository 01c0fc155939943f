import { limitAsync } from 'es-toolkit/promise/limitAsync';
import { isPrunedPast } from '../../store/log/log.js';
import { slices } from '../../base/concurrency/batcher.js';
import { unavailable } from '../../base/errors.js';
import type { Sql, SqlPool } from '../../store/sql/pool.js';
import { seekEntries } from '../../social/timelines/seek.js';
import { readHome } from '../../social/visibility/home.js';
import { Viewer } from '../../social/visibility/viewer.js';
import type { Connection } from './connection.js';
import { deleteFrame, type LoadFrames, type Place } from './events.js';
import { findSeqBefore, readDeletes } from './missed-deletes.js';

const IDS_AT_ONCE = 500;
const FRAMES_AT_ONCE = 50;

/** Brings streams that are behind up to the tail, from SQL, as fast as their clients read. */
export class Replay {
  /** A crowd that reconnects at once must leave the pool's other connections to the API. */
  private readonly takeTurn = limitAsync((read: () => Promise<unknown>) => read(), 2);

  constructor(
    private readonly pool: SqlPool,
    private readonly loadFrames: LoadFrames,
  ) {}

  /** `fromSeq` is unknown for a client that resumes: it has only a post's id. */
  async catchUp(stream: Connection, tail: { place: Place }, fromSeq?: number): Promise<void> {
    stream.live = false;
    let after = fromSeq;
    do {
      const goal = tail.place;
      stream.seq = goal.seq;
      stream.missed = false;
      after ??= await this.read(stream, (sql) => findSeqBefore(sql, stream.lastId, goal.seq));
      // Deletes first: a client that resumed from a later post's id would never get them.
      await this.sendDeletes(stream, after ?? goal.seq, goal.seq);
      await this.sendPosts(stream, goal.lastId);
      after = goal.seq;
    } while (stream.missed && !stream.closed);
    stream.live = true;
  }

  private async sendDeletes(stream: Connection, from: number, through: number): Promise<void> {
    for (let after = from; after < through;) {
      const range = { after, through };
      const page = await this.read(stream, async (sql) => {
        if (await isPrunedPast(sql, range.after))
          throw unavailable('Pruning has overtaken a replay.');
        return readDeletes(sql, stream.client.reader, range);
      });
      if (!page) return;
      // Also those above the stream's id: a page has posts above its `poll_since_id`.
      for (const event of page.deletes) {
        stream.write(deleteFrame(event));
        await stream.drained();
      }
      after = page.end;
    }
  }

  private async sendPosts(stream: Connection, through: bigint): Promise<void> {
    const reader = BigInt(stream.client.reader);
    for (let above = stream.lastId; above < through;) {
      const seek = { sinceId: above, maxId: through, limit: IDS_AT_ONCE, oldestFirst: true };
      const entries = await this.read(stream, async (sql) =>
        seekEntries(sql, await readHome(sql, reader), seek),
      );
      const ids = entries?.map(({ id }) => id) ?? [];
      for (const slice of slices(ids, FRAMES_AT_ONCE)) {
        const audiences = new Map(slice.map((id) => [id, [stream.client.reader]]));
        const load = () => this.loadFrames(audiences, Viewer.recipient(reader));
        for (const [id, { common, own }] of (await this.inTurn(stream, load)) ?? []) {
          stream.write(own.get(stream.client.reader) ?? common, id);
          await stream.drained();
        }
      }
      above = ids[IDS_AT_ONCE - 1] ?? through;
    }
  }

  private read<T>(stream: Connection, work: (sql: Sql) => Promise<T>): Promise<T | undefined> {
    return this.inTurn(stream, () => this.pool.snapshot(work));
  }

  /** Undefined if the stream has closed by its turn. */
  private async inTurn<T>(stream: Connection, work: () => Promise<T>): Promise<T | undefined> {
    await stream.drained();
    return (await this.takeTurn(async () => (stream.closed ? undefined : work()))) as T;
  }
}
