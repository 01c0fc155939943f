import type { LogEntry } from '../../store/log/log.js';

/** Everything up to here is delivered. */
export interface Place {
  seq: number;
  events: number;
  watermark: bigint;
}

/** Keeps the place from passing a log entry, until released. */
export interface Hold {
  place: Place;
  tasks: number;
}

/** Entries finish in any order; the place moves only past those with none unfinished before. */
export class Progress {
  /** How far the log was read. Entries up to here that were not admitted have nothing to deliver. */
  readSeq: number;
  private readonly holds: Hold[] = [];

  constructor(private reached: Place) {
    this.readSeq = reached.seq;
  }

  get place(): Place {
    const unfinished = this.holds.findIndex(({ tasks }) => tasks > 0);
    const finished = this.holds.splice(0, unfinished < 0 ? this.holds.length : unfinished);
    this.reached = finished.at(-1)?.place ?? this.reached;
    return this.holds.length > 0 ? this.reached : { ...this.reached, seq: this.readSeq };
  }

  admit({ seq, change }: LogEntry): Hold {
    const place = { seq, events: change.eventTotal ?? 0, watermark: BigInt(change.lastId ?? 0) };
    const hold = { place, tasks: 0 };
    this.holds.push(hold);
    return hold;
  }
}
