import { setTimeout as sleep } from 'node:timers/promises';
import type { Trust } from '../../store/cache/trust.js';
import { consume } from '../../store/log/consumers.js';
import { readLogMarks, type LogEntry } from '../../store/log/log.js';
import type { Settler } from '../../store/log/settler.js';
import { readWithheld } from '../../store/lists/withheld.js';
import type { SqlPool } from '../../store/sql/pool.js';
import { readAudiences } from './audience.js';
import type { Connection } from './connection.js';
import { deleteFrame, type LoadFrames, type LoggedEvent, type Place } from './events.js';

/** How soon another process's post is seen. This process's own wake the tail at once. */
const POLL_MS = 50;
const PAUSED_POLL_MS = 250;
const EVENTS_AT_ONCE = 200;

export interface TailParts {
  pool: SqlPool;
  trust: Trust;
  settler: Settler;
  loadFrames: LoadFrames;
  byReader: ReadonlyMap<string, readonly Connection[]>;
  onOverflow(stream: Connection): void;
}

/** Follows the change log, and offers its posts and deletes in order to this process's streams. */
export class Tail {
  /** Every post up to this id has been offered. */
  offeredId: bigint;
  private readonly pending: LoggedEvent[] = [];

  constructor(
    private readonly parts: TailParts,
    /** How far the log is read. A stream that joins now is offered all that comes after. */
    public place: Place,
    private era: number,
  ) {
    this.offeredId = place.lastId;
  }

  /** Safe to repeat after a failure. */
  async step(): Promise<void> {
    if (this.pending.length === 0) await this.read();
    while (this.pending.length > 0) {
      await this.offer(this.pending.slice(0, EVENTS_AT_ONCE));
      this.pending.splice(0, EVENTS_AT_ONCE);
    }
    this.offeredId = this.place.lastId;
  }

  private async read(): Promise<void> {
    const { pool, trust, settler } = this.parts;
    const settled = settler.position;
    const { logHead, queue, era } = await trust.refresh();
    // The database may have lost commits, and then draws their log numbers again.
    if (era !== this.era || logHead < this.place.seq) return this.startAgain(era);
    if (queue.paused) return this.hold();
    if (logHead <= this.place.seq) return settler.passes(settled, POLL_MS);

    // After a long pause, or on a replica that catches up, pruning can overtake the tail.
    const overtaken = () => this.startAgain(era);
    const { place, take } = this;
    await consume(pool, { name: 'streams', place: place.seq, take, overtaken }, logHead);
  }

  private readonly take = (entries: LogEntry[], end: number): void => {
    for (const { seq, change } of entries) {
      for (const stream of this.parts.byReader.get(change.withheld ?? '') ?? []) {
        if (stream.seq < seq) stream.end();
      }
      for (const event of change.events ?? []) {
        if (event.type === 'post' || event.type === 'delete') this.pending.push({ ...event, seq });
      }
    }
    this.place = { seq: end, lastId: BigInt(entries.at(-1)?.change.lastId ?? this.place.lastId) };
  };

  /** A pause holds the log back, but a suspension or an erasure must not wait for it. */
  private async hold(): Promise<void> {
    const { pool, byReader } = this.parts;
    for (const reader of await readWithheld(pool, Array.from(byReader.keys(), BigInt))) {
      for (const stream of byReader.get(String(reader)) ?? []) stream.end();
    }
    await sleep(PAUSED_POLL_MS);
  }

  /** Ends every stream. Their clients then resume from the timelines. */
  private async startAgain(era: number): Promise<void> {
    this.place = await readLogMarks(this.parts.pool);
    this.era = era;
    for (const stream of [...this.parts.byReader.values()].flat()) stream.end();
  }

  private async offer(events: LoggedEvent[]): Promise<void> {
    const { pool, byReader, loadFrames } = this.parts;
    const audiences = await readAudiences(pool, events, byReader);
    const wanted = events.filter(({ type }, index) => type === 'post' && audiences[index]?.length);
    const frames = await loadFrames(wanted.map(({ id }) => BigInt(id)));
    events.forEach((event, index) => {
      const postId = event.type === 'post' ? BigInt(event.id) : undefined;
      const frame = postId === undefined ? deleteFrame(event) : frames.get(postId);
      if (!frame) return;
      for (const reader of audiences[index] ?? []) {
        for (const stream of byReader.get(reader) ?? []) {
          if (!stream.offer(event, postId, frame)) this.parts.onOverflow(stream);
        }
      }
    });
  }
}
