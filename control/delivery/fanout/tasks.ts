import { byWay, type LogEntry, type PostEvent } from '../../store/log/log.js';
import { Flag } from '../../social/posts/post.js';
import { recordsOf } from '../../social/timelines/records.js';
import type { Hold, Progress } from './progress.js';

interface Task {
  holds: Set<Hold>;
}

/** Brings some of one source's events to all the followers, a piece at a time. */
export interface Push extends Task {
  author: bigint;
  records: Buffer | undefined;
  /** The position, in the list of followers, that the last piece ended at. */
  after: number;
}

export interface Piece {
  push: Push;
  followers: number;
}

/** Deletes the reposts that outlived these posts. */
export interface Sweep extends Task {
  deleted: bigint[];
}

/** A turn shares this much among the new pushes, and as much again among those that have begun. */
const PIECES_PER_TURN = 200;
const FOLLOWERS_PER_TURN = 20_000;
const BYTES_PER_TURN = 4_000_000;
const LARGEST_PIECE = 4000;

function cut(waiting: readonly Push[]): Piece[] {
  const pushes = waiting.slice(0, PIECES_PER_TURN);
  return pushes.map((push) => {
    const followers = Math.min(FOLLOWERS_PER_TURN, BYTES_PER_TURN / (push.records?.length ?? 1));
    return { push, followers: Math.min(LARGEST_PIECE, Math.ceil(followers / pushes.length)) };
  });
}

function hold(task: Task, entry: Hold): void {
  if (!task.holds.has(entry)) entry.tasks++;
  task.holds.add(entry);
}

export function release(task: Task): void {
  for (const entry of task.holds) entry.tasks--;
}

const leavesReposts = ({ type, flags }: PostEvent): boolean =>
  type === 'delete' && flags !== Flag.repost;

/** The deleted posts that may have reposts left. */
export const toSweep = (entries: readonly LogEntry[]): bigint[] =>
  entries
    .flatMap(({ change }) => change.events ?? [])
    .filter(leavesReposts)
    .map(({ id }) => BigInt(id));

/** The work under way, and whose turn it is. */
export class Tasks {
  readonly sweeps: Sweep[] = [];
  private readonly fresh: Push[] = [];
  private readonly begun: Push[] = [];

  /** `sweeping` is for the site that holds the primary. The others get its deletes in the log. */
  constructor(private readonly sweeping: boolean) {}

  /** Many long pushes may be under way before one holds up a new post, but the place must move. */
  get hasRoom(): boolean {
    return this.fresh.length < PIECES_PER_TURN && this.begun.length < 2 * PIECES_PER_TURN;
  }

  get hasPushes(): boolean {
    return this.fresh.length + this.begun.length > 0;
  }

  admit(entries: readonly LogEntry[], progress: Progress): void {
    const byAuthor = new Map<string, Task & { events: PostEvent[] }>();
    const sweep: Sweep = { deleted: [], holds: new Set() };
    for (const entry of entries) {
      const held = progress.admit(entry);
      for (const event of entry.change.events ?? []) {
        if (this.sweeping && leavesReposts(event)) {
          sweep.deleted.push(BigInt(event.id));
          hold(sweep, held);
        }
        for (const way of byWay(event).filter(({ push }) => push)) {
          const task = byAuthor.get(way.author) ?? { events: [], holds: new Set<Hold>() };
          byAuthor.set(way.author, task);
          task.events.push(way);
          hold(task, held);
        }
      }
    }
    if (sweep.deleted.length > 0) this.sweeps.push(sweep);
    for (const [author, { events, holds }] of byAuthor) {
      this.fresh.push({ author: BigInt(author), records: recordsOf(events), after: 0, holds });
    }
  }

  /** The next turn's pieces. They stay due until `finish`, so a failed turn is simply taken again. */
  pieces(): Piece[] {
    return [...cut(this.fresh), ...cut(this.begun)];
  }

  /** `ends` has, for each piece, where it ended; or undefined if it reached the last follower. */
  finish(pieces: readonly Piece[], ends: readonly (number | undefined)[]): void {
    const fresh = pieces.filter(({ push }) => push.after === 0).length;
    this.fresh.splice(0, fresh);
    this.begun.splice(0, pieces.length - fresh);
    pieces.forEach(({ push }, index) => {
      const end = ends[index];
      if (end === undefined) release(push);
      else this.begun.push({ ...push, after: end });
    });
  }
}
