import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import type { View } from '../../store/cache/view.js';
import type { Sql } from '../../store/sql/pool.js';
import type { Place, Progress } from './progress.js';
import { changeRoster, rosterIn, saveReport, type Roster, type Seat } from './roster.js';

const BEAT_MS = 400;
/** A member that has not beaten for this long is struck off. */
const SILENCE_MS = 2000;
/** A longer wait between two views was the database's or this process's, and is not held against others. */
export const LONGEST_LOOK_MS = 500;
/** While there is work, the site's place is saved about this often, by one member or another. */
const SAVE_MS = 25;
const LEAVING_ATTEMPTS = 5;

/** With nothing to deliver, beats and patience stretch, so that many members write no more than one. */
const slownessOf = ({ queue }: View, members: number): number =>
  queue.pending === 0 || queue.paused ? members : 1;

/**
 * This process's part in the roster. Every change of members makes all of them begin again from the
 * site's place. Delivering twice is harmless, so nothing depends on a former member having stopped.
 */
export class Shift {
  private readonly name = `${hostname().slice(0, 40)}:${process.pid}:${randomUUID().slice(0, 8)}`;
  private saved = { beats: 0, events: 0, at: -Infinity };
  private silences = new Map<string, { sign: string; ms: number }>();
  private lookedAt = -Infinity;

  constructor(
    private readonly sql: Sql,
    private readonly table: string,
  ) {}

  /**
   * Strikes off the silent, and joins if it may. Unless it `shares`, it joins only an empty roster.
   * True if the view's roster is then out of date.
   */
  async attend(view: View, shares: boolean): Promise<boolean> {
    const roster = rosterIn(view);
    const names = this.heardFrom(view, roster);
    const isWhole = names.length === roster.members.length;
    const { pending, deliveredSeq } = view.queue;
    // Or one that keeps coming and going would have the same work begun for ever.
    const isRedone = isWhole && (pending === 0 || deliveredSeq >= roster.redoSeq);
    const joins = !names.includes(this.name) && (names.length === 0 || (shares && isRedone));
    if (isWhole && !joins) return false;
    const redoSeq = isWhole ? roster.redoSeq : underWay(view, roster);
    if (joins) names.push(this.name);
    await changeRoster(this.sql, this.table, roster, names, redoSeq);
    return true;
  }

  /** Undefined unless it is a member. */
  seatIn(view: View): Seat | undefined {
    const { epoch, members } = rosterIn(view);
    const index = members.findIndex(({ name }) => name === this.name);
    return epoch === undefined || index < 0 ? undefined : { epoch, index, count: members.length };
  }

  /** Gives the place to go on from. It is of the same view as the seat, and so of the same era. */
  begin(view: View, { index }: Seat): Place {
    const { deliveredSeq: seq, deliveredEvents: events, watermark } = view.queue;
    const beats = rosterIn(view).members[index]?.beats ?? 0;
    this.saved = { beats, events, at: -Infinity };
    return { seq, events, watermark };
  }

  /** The milliseconds until a save is due. The `last` of a spell of work is due sooner. */
  dueIn(view: View, { count }: Seat, place: Place, last: boolean): number {
    const interval =
      place.events === this.saved.events
        ? BEAT_MS * slownessOf(view, count)
        : SAVE_MS * (last ? count - 1 : count);
    return this.saved.at + interval - performance.now();
  }

  /** False if the work must begin again, from a fresh view. */
  async save(seat: Seat, { place, readSeq }: Progress, error?: string): Promise<boolean> {
    const beats = this.saved.beats + 1;
    const report = { ...place, readSeq, beats, error: error?.slice(0, 1000) ?? null };
    const isSaved = await saveReport(this.sql, this.table, seat, report);
    this.saved = { beats, events: place.events, at: performance.now() };
    return isSaved;
  }

  /** Lets the others take its share at once. */
  async leave(refresh: () => Promise<View>): Promise<void> {
    for (let attempt = 0; attempt < LEAVING_ATTEMPTS; attempt++) {
      const view = await refresh();
      const roster = rosterIn(view);
      const names = roster.members.map(({ name }) => name).filter((name) => name !== this.name);
      if (names.length === roster.members.length) return;
      if (await changeRoster(this.sql, this.table, roster, names, underWay(view, roster))) return;
    }
  }

  /** The names of the members that have not been silent for too long. */
  private heardFrom(view: View, { epoch, members }: Roster): string[] {
    const lookedAt = view.trustedUntil - view.state.leaseMs;
    const passedMs =
      Math.min(lookedAt - this.lookedAt, LONGEST_LOOK_MS) / slownessOf(view, members.length);
    this.lookedAt = lookedAt;
    const earlier = this.silences;
    this.silences = new Map(
      members.map(({ name, beats }) => {
        const [sign, last] = [`${epoch}:${beats}`, earlier.get(name)];
        // A new epoch counts from zero, which is no sign of life.
        const isSilent = last && name !== this.name && (sign === last.sign || beats === 0);
        return [name, { sign, ms: isSilent ? last.ms + passedMs : 0 }];
      }),
    );
    return [...this.silences].flatMap(([name, { ms }]) => (ms < SILENCE_MS ? name : []));
  }
}

/** The end of the work that a change of members would cut short. */
const underWay = ({ queue }: View, { members, redoSeq }: Roster): number =>
  Math.max(redoSeq, queue.deliveredSeq + 1, ...members.map(({ readSeq }) => readSeq));
