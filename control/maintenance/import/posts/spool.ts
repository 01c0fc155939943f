import { optionalId } from '../../../social/posts/post.js';
import { InputError } from '../input-error.js';
import { Bodies } from '../row-spool.js';
import { PairSpool } from '../spool.js';
import { ID_NAMES, type PostRow } from './read.js';

/** Half of the ids that a millisecond has. */
const MOST_POSTS_AT_ONCE = 500_000;
/** Above any id. It marks that of an original which came inside a repost. */
const EMBEDDED = 1n << 63n;

type Rare = Pick<PostRow, 'channels' | 'channelsOnly' | 'closed' | 'editedMs'>;
type Stored = [number, number, string, string, Rare, ...(string | null)[]];

function encode(post: PostRow): Buffer {
  const { line, time, author, text, data, channels, channelsOnly, closed, editedMs } = post;
  const ids = ID_NAMES.map((name) => post[name]?.toString());
  const rare = { channels, channelsOnly, closed, editedMs };
  return Buffer.from(JSON.stringify([line, time, String(author), text, rare, data, ...ids]));
}

function decode(bytes: Buffer): PostRow {
  const [line, time, author, text, rare, data, ...ids] = JSON.parse(bytes.toString()) as Stored;
  const post: PostRow = {
    line,
    time,
    author: BigInt(author),
    text,
    data: data ?? undefined,
    ...rare,
  };
  ID_NAMES.forEach((name, at) => (post[name] = optionalId(ids[at])));
  return post;
}

/** Rows with one external id must be copies of each other. */
function refuseRival(first: PostRow, second: PostRow): void {
  if (encode({ ...first, line: second.line }).equals(encode(second))) return;
  const cause = `external id ${first.externalId} is another post's on line ${first.line}`;
  throw new InputError(cause, second.line);
}

/** Keeps any number of posts on disk, and gives them back by time, ties in order of arrival. */
export class PostSpool {
  /** The file's own. */
  rows = 0;
  private readonly bodies = new Bodies();
  private readonly byTime = new PairSpool();
  /** Sorted by the id as a float, which brings equal ids together, among a few near ones. */
  private readonly byExternalId = new PairSpool();

  /** After `finish`, with the embedded originals that have no row of their own. */
  get count(): number {
    return this.byTime.count;
  }

  add(post: PostRow): void {
    const place = this.bodies.add(encode(post));
    if (!post.embedded) {
      this.byTime.add(place, 0n, post.time);
      this.rows++;
    }
    if (post.externalId !== undefined) {
      const marked = post.externalId | (post.embedded ? EMBEDDED : 0n);
      this.byExternalId.add(place, marked, Number(post.externalId));
    }
  }

  /** Refuses what only the whole file shows. */
  finish(): void {
    this.settleExternalIds();
    this.refuseCrowds();
  }

  *sorted(): Generator<PostRow, void> {
    for (const { from } of this.byTime.sorted()) yield this.read(from);
  }

  close(): void {
    for (const file of [this.bodies, this.byTime, this.byExternalId]) file.close();
  }

  /** Copies of an original may differ, as when one is cut short: its own row wins, else the first. */
  private settleExternalIds(): void {
    const places = new Map<bigint, bigint>();
    const admitOriginals = () => {
      for (const [id, place] of places) {
        if (id < EMBEDDED || places.has(id - EMBEDDED)) continue;
        // Just ahead of any repost of the same instant.
        this.byTime.add(place, 0n, this.read(place).time - 0.5);
      }
      places.clear();
    };
    let near = -1;
    for (const { from: place, to: id, time } of this.byExternalId.sorted()) {
      if (time !== near) admitOriginals();
      near = time;
      const earlier = places.get(id);
      if (earlier !== undefined && id >= EMBEDDED) continue;
      if (earlier !== undefined) refuseRival(this.read(earlier), this.read(place));
      places.set(id, place);
    }
    admitOriginals();
  }

  private refuseCrowds(): void {
    let [ms, posts] = [-1, 0];
    for (const { from, time } of this.byTime.sorted()) {
      posts = Math.floor(time / 1000) === ms ? posts + 1 : 1;
      ms = Math.floor(time / 1000);
      if (posts <= MOST_POSTS_AT_ONCE) continue;
      const cause = `more than ${MOST_POSTS_AT_ONCE} posts have this time, to the millisecond`;
      throw new InputError(cause, this.read(from).line);
    }
  }

  private read(place: bigint): PostRow {
    return decode(this.bodies.read(place));
  }
}
