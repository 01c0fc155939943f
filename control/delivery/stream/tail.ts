import { setTimeout as sleep } from 'node:timers/promises';
import { intersection } from 'es-toolkit/array/intersection';
import { union } from 'es-toolkit/array/union';
import { zip } from 'es-toolkit/array/zip';
import { slices } from '../../base/concurrency/batcher.js';
import { groupCondition, type GroupKey } from '../../social/notifications/notices.js';
import { Viewer } from '../../social/visibility/viewer.js';
import type { Trust } from '../../store/cache/trust.js';
import { consume } from '../../store/log/consumers.js';
import { readLogMarks, type LogEntry } from '../../store/log/log.js';
import type { Settler } from '../../store/log/settler.js';
import { readWithheld } from '../../store/lists/withheld.js';
import type { SqlPool } from '../../store/sql/pool.js';
import { readAudiences } from './audience.js';
import type { Connection } from './connection.js';
import {
  framesOf,
  notificationFrame,
  type LoadPosts,
  type LoggedEvent,
  type Place,
  type Render,
} from './events.js';

/** How soon another process's post is seen. This process's own wake the tail at once. */
const POLL_MS = 50;
const PAUSED_POLL_MS = 250;
const EVENTS_AT_ONCE = 200;
const GROUPS_AT_ONCE = 100;
const READERS_AT_ONCE = 4;
const STREAMED: LoggedEvent['type'][] = ['post', 'edit', 'delete'];

interface TailParts {
  pool: SqlPool;
  trust: Trust;
  settler: Settler;
  loadPosts: LoadPosts;
  render: Pick<Render, 'deletes' | 'groups'>;
  byReader: ReadonlyMap<string, readonly Connection[]>;
  onOverflow(stream: Connection): void;
}

/** Follows the change log, and offers its posts, edits, deletes and notifications to this process's streams. */
export class Tail {
  /** Every post up to this id has been offered. */
  offeredId: bigint;
  private readonly pending: LoggedEvent[] = [];
  /** For each reader, the groups that have new activity, and the last entry that said so. */
  private readonly lifted = new Map<string, { seq: number; keys: Map<string, GroupKey> }>();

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
    for (const readers of slices([...this.lifted.keys()], READERS_AT_ONCE)) {
      const outcomes = await Promise.allSettled(readers.map((reader) => this.notify(reader)));
      for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
    }
  }

  private async notify(reader: string): Promise<void> {
    const { seq = 0, keys } = this.lifted.get(reader) ?? {};
    for (const some of slices([...(keys?.values() ?? [])], GROUPS_AT_ONCE)) {
      const frames = (await this.parts.render.groups(BigInt(reader), some)).map(notificationFrame);
      for (const stream of this.parts.byReader.get(reader) ?? []) {
        if (stream.openedSeq < seq) for (const frame of frames) stream.notify(frame);
      }
    }
    this.lifted.delete(reader);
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
      for (const [owner, type, subject] of change.notified ?? []) {
        if (!this.parts.byReader.has(owner)) continue;
        const keys = this.lifted.get(owner)?.keys ?? new Map<string, GroupKey>();
        const key = { owner, type, subject };
        this.lifted.set(owner, { seq, keys: keys.set(groupCondition(key), key) });
      }
      for (const event of change.events ?? []) {
        if (STREAMED.includes(event.type)) this.pending.push({ ...event, seq });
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
    const { pool, byReader, trust, settler, loadPosts } = this.parts;
    // Or the cache might give the post as it was.
    if (events.some(({ type }) => type === 'edit'))
      await settler.settleHere((await trust.refresh()).logHead);
    let audiences = await readAudiences(pool, events, byReader);
    const wanted = new Map<bigint, string[]>();
    for (const [index, { type, id }] of events.entries()) {
      const [readers = [], others] = [audiences[index], wanted.get(BigInt(id))];
      if (type === 'delete' || readers.length === 0) continue;
      wanted.set(BigInt(id), others ? union(others, readers) : readers);
    }
    // The audiences were read after the posts were made, so they may see them.
    const posts = await loadPosts(wanted, Viewer.service);
    // An edit may be later than that, and than the end of somebody's access.
    if ([...posts.values()].some(({ edited }) => edited)) {
      const still = await readAudiences(pool, events, byReader);
      audiences = audiences.map((readers, index) => intersection(readers, still[index] ?? []));
    }
    const deleted = events.filter(
      ({ type }, index) => type === 'delete' && audiences[index]?.length,
    );
    const deletes = new Map(zip(deleted, await this.parts.render.deletes(deleted)));
    events.forEach((event, index) => {
      const postId = event.type === 'post' ? BigInt(event.id) : undefined;
      const gone = deletes.get(event);
      const post = event.type === 'delete' ? undefined : posts.get(BigInt(event.id));
      const found = framesOf(event, gone ? { common: gone, own: new Map() } : post);
      if (!found) return;
      for (const reader of audiences[index] ?? []) {
        const frame = found.own.get(reader) ?? found.common;
        for (const stream of byReader.get(reader) ?? []) {
          if (!stream.offer(event, postId, frame)) this.parts.onOverflow(stream);
        }
      }
    });
  }
}
