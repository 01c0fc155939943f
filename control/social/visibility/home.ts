// Who belongs in a home: an entry of the reader's own or of someone the reader follows, unless the
// reader hides its author or its origin. Reads ask from the reader's end, and deliveries from the
// post's. A cached home is judged by native/sk_merge.c, with the circle that its inbox was given.
import { slices } from '../../base/concurrency/batcher.js';
import { InnerKind, Kind, type ListRef } from '../../store/lists/list.js';
import type { Sql } from '../../store/sql/pool.js';
import { TimelineKind } from '../posts/post.js';
import type { Selection } from '../timelines/seek.js';
import { IDS_PER_STATEMENT } from '../../store/sql/limits.js';
import { readShownAccounts } from './accounts.js';

/** A reader hides those whom they mute, block or are blocked by. */
const HIDING_KINDS = [Kind.mutes, Kind.bars];

/** A change to one of a user's lists of these kinds changes that user's home. */
export const CIRCLE_KINDS: readonly string[] = [Kind.friends, ...HIDING_KINDS];

/** The people who shape a reader's home. Nobody hidden is pushed or pulled. */
export interface Circle {
  /** Only those who have posts. */
  pushed: bigint[];
  pulled: bigint[];
  hidden: ReadonlySet<bigint>;
}

export const NOBODY: Readonly<Circle> = { pushed: [], pulled: [], hidden: new Set() };

/** An entry's origin is the author of a repost's original, or of a mention. */
export const postsOf = (owners: readonly bigint[], hidden?: ReadonlySet<bigint>): Selection => ({
  kind: TimelineKind.posts,
  owners,
  keeps: ({ origin }) => origin === undefined || !hidden?.has(origin),
});

export async function readHidden(sql: Sql, reader: bigint): Promise<Set<bigint>> {
  const rows = await sql.rows<[string]>(
    `SELECT id FROM entries FORCE INDEX (by_id) WHERE owner = ${reader} AND kind IN (?)`,
    [HIDING_KINDS],
  );
  return new Set(rows.map(([id]) => BigInt(id)));
}

export async function readCircle(sql: Sql, reader: bigint): Promise<Circle> {
  const circle: Circle = { pushed: [], pulled: [], hidden: await readHidden(sql, reader) };
  const rows = await sql.rows<[id: string, pulled: string | null]>(
    'SELECT f.id, p.id FROM entries f FORCE INDEX (by_id) ' +
      `STRAIGHT_JOIN lists l ON l.owner = f.id AND l.kind = '${InnerKind.outbox}' ` +
      'LEFT JOIN pulled_authors p ON p.id = f.id ' +
      `WHERE f.owner = ${reader} AND f.kind = '${Kind.friends}' AND (l.total > 0 OR p.id IS NOT NULL)`,
  );
  for (const [text, pulled] of rows) {
    const id = BigInt(text);
    if (!circle.hidden.has(id)) (pulled === null ? circle.pushed : circle.pulled).push(id);
  }
  return circle;
}

/** `sifting` leaves out the withheld authors whom a job has yet to take out of this home. */
export async function readHome(sql: Sql, reader: bigint, sifting = false): Promise<Selection> {
  const { pushed, pulled, hidden } = await readCircle(sql, reader);
  const friends = [...pushed, ...pulled];
  return postsOf([reader, ...(sifting ? await readShownAccounts(sql, friends) : friends)], hidden);
}

/** Whose post it is, and whose it repeats: ids in decimal, or SQL for them. */
export interface Parties {
  author: string;
  origin?: string;
}

/** The homes that an author's posts are offered to, besides the author's own. */
export const offeredTo = (author: bigint): ListRef => ({ kind: Kind.followers, owner: author });

/** The SQL form of hiding, as joins and a WHERE. A barred author is followed by no such reader. */
function unlessHidden(reader: string, { author, origin }: Parties): string {
  const hidings: [kind: string, user: string][] = [[Kind.mutes, author]];
  if (origin !== undefined) for (const kind of HIDING_KINDS) hidings.push([kind, origin]);
  const joins = hidings.map(
    ([kind, user], n) =>
      `LEFT JOIN entries h${n} FORCE INDEX (by_id) ` +
      `ON h${n}.owner = ${reader} AND h${n}.kind = '${kind}' AND h${n}.id = ${user}`,
  );
  return `${joins.join(' ')} WHERE ${hidings.map((_, n) => `h${n}.id IS NULL`).join(' AND ')}`;
}

/** SQL from FROM on: the other readers, `f.id`, in whose homes a post belongs. */
export function fromOtherHomes(parties: Parties): string {
  const { kind, owner } = offeredTo(BigInt(parties.author));
  return (
    `FROM entries f FORCE INDEX (by_id) ${unlessHidden('f.id', parties)} ` +
    `AND f.owner = ${owner} AND f.kind = '${kind}'`
  );
}

/** The same for its author's own home. */
export const fromOwnHome = (parties: Parties): string =>
  `FROM (SELECT ${parties.author} AS id) f ${unlessHidden('f.id', parties)}`;

/** The reader, and those of the authors whose own posts belong in the reader's home. */
export async function readHeard(sql: Sql, reader: string, authors: string[]): Promise<string[]> {
  const heard = [reader];
  for (const slice of slices([...new Set(authors)], IDS_PER_STATEMENT)) {
    const rows = await sql.rows<[string]>(
      `SELECT f.id FROM entries f FORCE INDEX (by_id) ${unlessHidden(reader, { author: 'f.id' })} ` +
        `AND f.owner = ${reader} AND f.kind = '${Kind.friends}' AND f.id IN (${slice.join()})`,
    );
    heard.push(...rows.flat());
  }
  return heard;
}
