import type { Writable } from 'node:stream';
import { heartbeatFrame, type LoggedEvent } from './events.js';

const BUFFER_BYTES = 256 * 1024;

export interface Client {
  /** An id in decimal. */
  reader: string;
  sink: Writable;
  /** Whether its token is still good. */
  holds: (nowMs: number) => boolean;
  requestId: string;
}

/** One open stream: how far it has come, and what its client has yet to read. */
export class Connection {
  /** Log entries up to this one are sent, or are the replay's to send. */
  seq = 0;
  /** While false, events come from a replay. */
  live = false;
  /** Whether an event went by since the replay chose its end. */
  missed = false;
  private writtenMs = Date.now();

  constructor(
    readonly client: Client,
    /** No post up to this id is still due. */
    public lastId: bigint,
    /** Notifications after this log entry are due. `seq` will not do: a replay moves it past them. */
    readonly openedSeq: number,
  ) {}

  get closed(): boolean {
    return this.client.sink.destroyed || this.client.sink.writableEnded;
  }

  /** Takes an event as it happens. False if the buffer is full, and a replay must take over. */
  offer(event: LoggedEvent, postId: bigint | undefined, frame: Buffer): boolean {
    if (event.seq <= this.seq || (postId !== undefined && postId <= this.lastId)) return true;
    if (!this.live) {
      this.missed = true;
    } else if (this.client.sink.writableLength >= BUFFER_BYTES) {
      this.seq = event.seq - 1;
      return false;
    } else {
      this.write(frame, postId);
    }
    return true;
  }

  /** No replay has notifications, so one is sent even during a replay, unless the client is far behind. */
  notify(frame: string): void {
    if (this.client.sink.writableLength >= 2 * BUFFER_BYTES) this.end();
    else this.write(frame);
  }

  write(frame: Buffer | string, postId?: bigint): void {
    const now = Date.now();
    if (!this.client.holds(now)) this.end();
    if (this.closed) return;
    this.client.sink.write(frame);
    this.writtenMs = now;
    if (postId !== undefined) this.lastId = postId;
  }

  /** Resolves once the client has read what was written, or has gone. */
  async drained(): Promise<void> {
    const { sink } = this.client;
    if (this.closed || !sink.writableNeedDrain) return;
    await new Promise<void>((resolve) => {
      const done = (): void => {
        sink.off('drain', done).off('close', done);
        resolve();
      };
      sink.on('drain', done).on('close', done);
    });
  }

  /** Ends a stream that is stalled or whose token has ended, and sends a heartbeat on a quiet one. */
  tend(now: number, heartbeatMs: number, offeredId: bigint): void {
    const quiet = now - this.writtenMs >= heartbeatMs;
    if (!this.client.holds(now) || (quiet && this.client.sink.writableLength > 0)) {
      this.end();
    } else if (quiet) {
      // A recent id keeps the next resumption's search for deletes short.
      const id = this.live && offeredId > this.lastId ? offeredId : undefined;
      this.write(heartbeatFrame(id), id);
    }
  }

  /** Never waits for the client. It discards half an event, and resumes after the last whole one. */
  end(): void {
    const { sink } = this.client;
    if (this.closed) return;
    if (sink.writableLength > 0) sink.destroy();
    else sink.end();
  }
}
