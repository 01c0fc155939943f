// A post's counts are the lengths of its lists, and a reader's flags are entries in them.
import { Batcher, slices } from '../../base/concurrency/batcher.js';
import { Kind, listCondition, REPLY_COUNT, type ListRef } from '../../store/lists/list.js';
import { IDS_PER_STATEMENT } from '../../store/sql/limits.js';
import type { Sql } from '../../store/sql/pool.js';
import { reactorsKind } from './reactions.js';

/** Both are by stored kind. */
export interface Tally {
  counts: ReadonlyMap<string, number>;
  /** For those of the readers who are in any of the post's lists. */
  marks: ReadonlyMap<bigint, readonly string[]>;
}

export const NO_TALLY: Tally = { counts: new Map(), marks: new Map() };

type Counts = Map<bigint, Map<string, number>>;

/** With no users, it asks for the whole list. */
interface Probe extends ListRef {
  users?: readonly bigint[];
  weight: number;
}

type Found = [post: bigint, kind: string, user: bigint];

const LIMITS = { concurrency: 2, size: IDS_PER_STATEMENT, backlog: 200_000 };

/** Two statements for a page, however many posts it has, and the pages that wait share them. */
export class Tallies {
  private readonly kinds: string[];
  private readonly counts = new Batcher<readonly bigint[], Counts>(
    async (pages) =>
      new Array<Counts>(pages.length).fill(await this.readCounts(this.sql, pages.flat())),
    { ...LIMITS, name: 'counts of posts', weigh: (ids) => ids.length },
  );
  private readonly marks = new Batcher<Probe, Found[]>((probes) => this.readMarks(probes), {
    ...LIMITS,
    name: "readers' reactions",
    weigh: ({ weight }) => weight,
  });

  constructor(
    private readonly sql: Sql,
    /** The names that the setting allows, `like` first. */
    readonly reactions: readonly string[],
  ) {
    const reactors = reactions.map((name) => reactorsKind(name).letter);
    this.kinds = [...reactors, Kind['post-reposters'], REPLY_COUNT];
  }

  /** Takes each post's readers. Leaves out a post whose counts are all 0. */
  async load(readers: ReadonlyMap<bigint, readonly bigint[]>): Promise<Map<bigint, Tally>> {
    const all = readers.size > 0 ? await this.counts.add([...readers.keys()]) : undefined;
    const tallies = new Map<bigint, Pick<Tally, 'counts'> & { marks: Map<bigint, string[]> }>();
    const probes: Probe[] = [];
    for (const [owner, users] of readers) {
      const counts = all?.get(owner);
      if (counts) tallies.set(owner, { counts, marks: new Map() });
      for (const [kind, count] of counts ?? []) {
        if (kind === REPLY_COUNT) continue;
        // A stream's readers may be far more than a post's likes.
        if (count * 4 < users.length) probes.push({ kind, owner, weight: count });
        else
          for (const some of slices(users, IDS_PER_STATEMENT))
            probes.push({ kind, owner, users: some, weight: some.length });
      }
    }
    const found = await Promise.all(probes.map((probe) => this.marks.add(probe)));
    for (const [post, kind, user] of found.flat()) {
      const marks = tallies.get(post)?.marks;
      if (!marks?.get(user)?.push(kind)) marks?.set(user, [kind]);
    }
    return tallies;
  }

  /** By stored kind. Leaves out each count that is 0. */
  async readCounts(sql: Sql, posts: readonly bigint[]): Promise<Counts> {
    const counts: Counts = new Map();
    for (const ids of slices([...new Set(posts)], IDS_PER_STATEMENT)) {
      // CONCAT keeps the kinds out of the ranges: one seek for a post, and not one for each kind.
      const rows = await sql.rows<[string, Buffer, string]>(
        'SELECT owner, kind, total FROM lists FORCE INDEX (PRIMARY) ' +
          `WHERE owner IN (${ids.join()}) AND CONCAT(kind) IN (?) AND total > 0`,
        [this.kinds],
      );
      for (const [owner, kind, total] of rows) {
        const ofPost = counts.get(BigInt(owner)) ?? new Map<string, number>();
        counts.set(BigInt(owner), ofPost.set(kind.toString(), Number(total)));
      }
    }
    return counts;
  }

  private async readMarks(probes: readonly Probe[]): Promise<Found[][]> {
    const ranges = probes.map(
      (probe) => listCondition(probe) + (probe.users ? ` AND id IN (${probe.users.join()})` : ''),
    );
    const rows = await this.sql.rows<[string, Buffer, string]>(
      `SELECT owner, kind, id FROM entries FORCE INDEX (by_id) WHERE ${ranges.join(' OR ')}`,
    );
    const members = new Map<string, Set<bigint>>();
    for (const [owner, kind, id] of rows) {
      const list = `${kind.toString()}:${owner}`;
      members.set(list, (members.get(list) ?? new Set<bigint>()).add(BigInt(id)));
    }
    return probes.map(({ kind, owner, users }) => {
      const all = members.get(`${kind}:${owner}`) ?? new Set<bigint>();
      return (users?.filter((user) => all.has(user)) ?? [...all]).map((user) => [
        owner,
        kind,
        user,
      ]);
    });
  }
}
