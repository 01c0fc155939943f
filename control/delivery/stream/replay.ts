import { partition } from 'es-toolkit/array/partition';
import { limitAsync } from 'es-toolkit/promise/limitAsync';
import { isPrunedPast } from '../../store/log/log.js';
import type { Settler } from '../../store/log/settler.js';
import { slices } from '../../base/concurrency/batcher.js';
import { unavailable } from '../../base/errors.js';
import type { Sql, SqlPool } from '../../store/sql/pool.js';
import { seekEntries } from '../../social/timelines/seek.js';
import { readHome } from '../../social/visibility/home.js';
import { Viewer } from '../../social/visibility/viewer.js';
import type { Connection } from './connection.js';
import {
  deleteFrame,
  postFrame,
  updateFrame,
  type LoadPosts,
  type Place,
  type Render,
} from './events.js';
import { findSeqBefore, readMissed } from './missed.js';

const IDS_AT_ONCE = 500;
const FRAMES_AT_ONCE = 50;

/** Brings streams that are behind up to the tail, from SQL, as fast as their clients read. */
export class Replay {
  /** A crowd that reconnects at once must leave the pool's other connections to the API. */
  private readonly takeTurn = limitAsync((read: () => Promise<unknown>) => read(), 2);

  constructor(
    private readonly pool: SqlPool,
    private readonly settler: Settler,
    private readonly loadPosts: LoadPosts,
    private readonly render: Pick<Render, 'deletes'>,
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
      // Or the cache might give an edited post as it was.
      await this.settler.settleHere(goal.seq);
      // Deletes and edits first: a client that resumed from a later post's id would never get them.
      await this.sendMissed(stream, after ?? goal.seq, goal.seq);
      await this.sendPosts(stream, goal.lastId);
      after = goal.seq;
    } while (stream.missed && !stream.closed);
    stream.live = true;
  }

  private async sendMissed(stream: Connection, from: number, through: number): Promise<void> {
    for (let after = from; after < through;) {
      const range = { after, through };
      const page = await this.read(stream, async (sql) => {
        if (await isPrunedPast(sql, range.after))
          throw unavailable('Pruning has overtaken a replay.');
        return readMissed(sql, stream.client.reader, range);
      });
      if (!page) return;
      // Also those above the stream's id: a page has posts above its `poll_since_id`.
      const [deletes, edits] = partition(page.events, ({ type }) => type === 'delete');
      for (const json of await this.render.deletes(deletes)) {
        stream.write(deleteFrame(json));
        await stream.drained();
      }
      const edited = new Set(edits.map(({ id }) => BigInt(id)));
      await this.send(stream, [...edited], (_, json) => stream.write(updateFrame(json)));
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
      await this.send(stream, ids, (id, json) => stream.write(postFrame(id, json), id));
      above = ids[IDS_AT_ONCE - 1] ?? through;
    }
  }

  /** Has those of the posts written that the reader sees, as fast as the client reads. */
  private async send(stream: Connection, ids: bigint[], write: (id: bigint, json: string) => void) {
    const { reader } = stream.client;
    for (const slice of slices(ids, FRAMES_AT_ONCE)) {
      const audiences = new Map(slice.map((id) => [id, [reader]]));
      const load = () => this.loadPosts(audiences, Viewer.recipient(BigInt(reader)));
      for (const [id, { common, own }] of (await this.inTurn(stream, load)) ?? []) {
        write(id, own.get(reader) ?? common);
        await stream.drained();
      }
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
