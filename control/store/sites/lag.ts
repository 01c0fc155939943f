/** A place in the log. */
export interface Head {
  history: string;
  seq: number;
}

interface Sighting extends Head {
  /** Since when this site has lacked it, on the clock of performance.now(). */
  since: number;
  askedAt: number;
}

const MOST_SIGHTINGS = 2000;

/** How far a site is behind the primary, from what one process saw when, by its own clock. */
export class Lag {
  /** The primary's heads that this site has not settled, oldest first. */
  private sightings: Sighting[] = [];
  private blind = true;

  /** `currentAt` is the last moment of which the site is known to have all. */
  constructor(private currentAt: number) {}

  /** `writtenAt` dates what is missing, if it was committed while nobody here was looking. */
  saw(head: Head, askedAt: number, writtenAt?: number): void {
    const [first] = this.sightings;
    let since = Math.min(askedAt, Math.max(writtenAt ?? askedAt, this.currentAt));
    if (first && first.history !== head.history) {
      since = first.since;
      this.sightings = [];
    }
    this.blind = false;
    const last = this.sightings.at(-1);
    if (last && (last.seq >= head.seq || this.sightings.length >= MOST_SIGHTINGS)) {
      Object.assign(last, head, { askedAt });
    } else {
      this.sightings.push({ ...head, since, askedAt });
    }
  }

  lostSight(): void {
    this.blind = true;
  }

  reached({ history, seq }: Head): void {
    for (let first; (first = this.sightings[0]); this.sightings.shift()) {
      if (first.history !== history || first.seq > seq) break;
      this.currentAt = first.askedAt;
    }
  }

  seconds(now: number): number {
    const since = this.sightings[0]?.since ?? (this.blind ? this.currentAt : now);
    return Math.round(now - since) / 1000;
  }
}
