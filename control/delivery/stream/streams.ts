import type { Logger } from 'pino';
import type { Settings } from '../../base/settings/schema.js';
import type { PostCache } from '../../social/posts/post-cache.js';
import type { Status } from '../../social/posts/post.js';
import type { Trust } from '../../store/cache/trust.js';
import type { Settler } from '../../store/log/settler.js';
import type { Database } from '../../store/sql/database.js';
import { readLogMarks } from '../../store/log/log.js';
import { Batcher } from '../../base/concurrency/batcher.js';
import { startRoutine } from '../../base/concurrency/routine.js';
import { ApiError, unavailable } from '../../base/errors.js';
import { Connection, type Client } from './connection.js';
import { readyFrame, type LoadPosts, type Place, type Render } from './events.js';
import { Replay } from './replay.js';
import { Tail } from './tail.js';

const TENDING_MS = 250;

interface Parts {
  settings: Pick<Settings, 'stream'>;
  log: Logger;
  database: Pick<Database, 'reads'>;
  trust: Trust;
  settler: Settler;
  posts: PostCache;
}

type Start = Place & { era: number };

/** This process's open streams. While it has none, it does nothing. */
export class Streams {
  private readonly all = new Set<Connection>();
  private byReader = new Map<string, Connection[]>();
  private readonly replay: Replay;
  private readonly starts = new Batcher<undefined, Start>(
    async (waiting) => new Array<Start>(waiting.length).fill(await this.readStart()),
    { name: 'new streams' },
  );
  private running: { tail: Tail; stop(): void } | undefined;
  private closing = false;

  constructor(
    private readonly parts: Parts,
    private readonly render: Render,
  ) {
    this.replay = new Replay(parts.database.reads, parts.settler, this.loadPosts, render);
  }

  get size(): number {
    return this.all.size;
  }

  /** Where a stream that opens now begins. */
  async start(): Promise<Start> {
    const start = await this.starts.add(undefined);
    if (this.closing) throw unavailable('The service is stopping.');
    return start;
  }

  /** Throws if one more stream would pass a limit. */
  checkRoom(reader: string): void {
    const { maxOpen, maxPerUser = Infinity } = this.parts.settings.stream;
    if (this.all.size >= maxOpen) {
      throw unavailable(`${maxOpen} streams are open, the most that stream.maxOpen allows.`);
    }
    if ((this.byReader.get(reader)?.length ?? 0) >= maxPerUser) {
      const message = `You have ${maxPerUser} streams open, the most that stream.maxPerUser allows.`;
      throw new ApiError(429, 88, message);
    }
  }

  open(client: Client, start: Start, sinceId?: bigint): void {
    const stream = new Connection(client, sinceId ?? start.lastId, start.seq);
    if (stream.closed) return;
    const { tail } = (this.running ??= this.follow(start));
    this.all.add(stream);
    this.byReader.set(client.reader, [...(this.byReader.get(client.reader) ?? []), stream]);
    client.sink.once('close', () => {
      this.forget(stream);
    });
    stream.write(readyFrame(stream.lastId));
    if (sinceId === undefined && start.seq >= tail.place.seq) {
      stream.seq = start.seq;
      stream.live = true;
    } else {
      this.catchUp(stream, tail, sinceId === undefined ? start.seq : undefined);
    }
  }

  close(): void {
    this.closing = true;
    for (const stream of this.all) stream.end();
  }

  private readonly loadPosts: LoadPosts = async (audiences, viewer) => {
    const statuses = await this.parts.posts.statuses([...audiences.keys()], viewer);
    const texts = await this.render.statuses(statuses, audiences);
    return new Map(
      texts.map((renderings, index) => {
        const { post, original = post } = statuses[index] as Status;
        return [post.id, { ...renderings, edited: original.editedMs !== undefined }];
      }),
    );
  };

  private async readStart(): Promise<Start> {
    const { queue, era } = await this.parts.trust.refresh();
    return queue.paused
      ? { seq: queue.deliveredSeq, lastId: queue.watermark, era }
      : { ...(await readLogMarks(this.parts.database.reads)), era };
  }

  private follow(start: Start) {
    const { database, trust, settler, settings, log } = this.parts;
    const { byReader, loadPosts, render } = this;
    const onOverflow = (stream: Connection): void => {
      this.catchUp(stream, tail, stream.seq);
    };
    const parts = {
      pool: database.reads,
      trust,
      settler,
      loadPosts,
      render,
      byReader,
      onOverflow,
    };
    const tail: Tail = new Tail(parts, start, start.era);
    const routine = startRoutine('Feeding the streams', 0, log, () => tail.step());
    const tending = setInterval(() => {
      const [now, heartbeatMs] = [Date.now(), settings.stream.heartbeatSeconds * 1000];
      for (const stream of this.all) stream.tend(now, heartbeatMs, tail.offeredId);
    }, TENDING_MS);
    const stop = (): void => {
      clearInterval(tending);
      void routine.stop();
    };
    return { tail, stop };
  }

  private catchUp(stream: Connection, tail: Tail, fromSeq?: number): void {
    this.replay.catchUp(stream, tail, fromSeq).catch((error: unknown) => {
      // An outage is logged once by the tail, and the client will try again.
      if (!(error instanceof ApiError)) {
        this.parts.log.error({ err: error, requestId: stream.client.requestId }, 'A replay failed');
      }
      stream.end();
    });
  }

  private forget(stream: Connection): void {
    const { reader } = stream.client;
    const others = this.byReader.get(reader)?.filter((other) => other !== stream) ?? [];
    if (others.length > 0) this.byReader.set(reader, others);
    else this.byReader.delete(reader);
    this.all.delete(stream);
    if (this.all.size > 0) return;
    this.running?.stop();
    this.running = undefined;
    // The tail may be in its last step, which must not reach the next tail's streams.
    this.byReader = new Map();
  }
}
