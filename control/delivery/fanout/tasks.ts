import { byWay, type LogEntry, type PostEvent } from '../../store/log/log.js';
import { Flag } from '../../social/posts/post.js';
import { recordsOf } from '../../social/timelines/records.js';
import type { Hold, Progress } from './progress.js';

interface Task {
  holds: Set<Hold>;
}

/** Brings some of one source's events to all the followers, a piece at a time. */
interface Push extends Task {
  author: bigint;
  records: Buffer | undefined;
  /** The position, in the list of followers, that the last piece ended at. */
  after: number;
}

export interface Piece {
  push: Push;
  followers: number;
}

/** Deletes the reposts and reactions that outlived these posts. */
export interface Sweep extends Task {
  deleted: bigint[];
}

/** New pushes take short turns, and the rest long ones beside them. */
export type LaneName = 'new' | 'long';

/** A turn shares `followers` of this worker's among its pieces, with at most `each` to one. */
const TURNS = {
  new: { followers: 4000, each: 250 },
  long: { followers: 20_000, each: 4000 },
};
const PIECES_PER_TURN = 200;
const BYTES_PER_TURN = 4_000_000;
/** An entry with more is a batch, which would fill the short turns. */
const MOST_NEW_EVENTS = 50;
/** This many long pushes may be under way before they hold up a new post, since the place must move. */
const MOST_LONG_PUSHES = 4000;

function hold(task: Task, entry: Hold): void {
  if (!task.holds.has(entry)) entry.tasks++;
  task.holds.add(entry);
}

export function release(task: Task): void {
  for (const entry of task.holds) entry.tasks--;
}

const needsSweep = ({ type, flags }: PostEvent): boolean =>
  type === 'delete' && flags !== Flag.repost;

/** The deleted posts that may have reposts or reactions left. */
export const toSweep = (entries: readonly LogEntry[]): bigint[] =>
  entries
    .flatMap(({ change }) => change.events ?? [])
    .filter(needsSweep)
    .map(({ id }) => BigInt(id));

/** The work under way, and whose turn it is. */
export class Tasks {
  readonly sweeps: Sweep[] = [];
  private readonly pushes: Record<LaneName, Push[]> = { new: [], long: [] };

  /** `sweeping` is for one worker of the site that holds the primary. Other sites get its deletes in the log. */
  constructor(readonly sweeping: boolean) {}

  get hasRoom(): boolean {
    return this.pushes.new.length < PIECES_PER_TURN && this.pushes.long.length < MOST_LONG_PUSHES;
  }

  has(lane: LaneName): boolean {
    return this.pushes[lane].length > 0;
  }

  admit(entries: readonly LogEntry[], progress: Progress): void {
    const byAuthor = new Map<string, Task & { events: PostEvent[]; lane: LaneName }>();
    const sweep: Sweep = { deleted: [], holds: new Set() };
    for (const entry of entries) {
      const held = progress.admit(entry);
      const { events = [] } = entry.change;
      for (const event of events) {
        if (this.sweeping && needsSweep(event)) {
          sweep.deleted.push(BigInt(event.id));
          hold(sweep, held);
        }
        for (const way of byWay(event).filter(({ push }) => push)) {
          const task = byAuthor.get(way.author) ?? { events: [], holds: new Set(), lane: 'new' };
          byAuthor.set(way.author, task);
          task.events.push(way);
          if (events.length > MOST_NEW_EVENTS) task.lane = 'long';
          hold(task, held);
        }
      }
    }
    if (sweep.deleted.length > 0) this.sweeps.push(sweep);
    for (const [author, { events, holds, lane }] of byAuthor) {
      const records = recordsOf(events);
      this.pushes[lane].push({ author: BigInt(author), records, after: 0, holds });
    }
  }

  /** The next turn's pieces. They stay due until `finish`, so a failed turn is simply taken again. */
  pieces(lane: LaneName): Piece[] {
    const pushes = this.pushes[lane].slice(0, PIECES_PER_TURN);
    const { followers, each } = TURNS[lane];
    const bytes = pushes.reduce((sum, { records }) => sum + (records?.length ?? 0), 0);
    // All go equally far, so that a reader who follows several gets their records in one delivery.
    const far = Math.ceil(Math.min(each, followers / pushes.length, BYTES_PER_TURN / bytes));
    return pushes.map((push) => ({ push, followers: far }));
  }

  /** `ends` has, for each piece, where it ended; or undefined if it reached the last follower. */
  finish(lane: LaneName, pieces: readonly Piece[], ends: readonly (number | undefined)[]): void {
    this.pushes[lane].splice(0, pieces.length);
    pieces.forEach(({ push }, index) => {
      const end = ends[index];
      if (end === undefined) release(push);
      else this.pushes.long.push({ ...push, after: end });
    });
  }
}
