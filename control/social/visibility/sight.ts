import { addon, type CacheKey } from '../../base/addon.js';
import { slices } from '../../base/concurrency/batcher.js';
import type { ApiError } from '../../base/errors.js';
import type { Cache, Cached } from '../../store/cache/cache.js';
import { readPositions } from '../../store/lists/queries.js';
import { IDS_PER_STATEMENT } from '../../store/sql/limits.js';
import type { Sql } from '../../store/sql/pool.js';
import { membership } from '../channels/store.js';
import type { Status } from '../posts/post.js';
import type { ProfileCache } from '../users/profile-cache.js';
import { Barrier, barrierSql, refusalAt } from './barriers.js';
import {
  blockersKey,
  blockersSettling,
  blockersSource,
  hiddenKey,
  hiddenSettling,
  hiddenSource,
} from './blockers.js';
import { noSuchPost, postOfClosedChannel } from './posts.js';
import type { Viewer } from './viewer.js';

/** Each ascending. */
export interface Followed {
  users: BigUint64Array;
  channels: BigUint64Array;
}

export interface Judged extends Status {
  /** Those of its authors who are protected, if the loader read that after the posts. */
  closed?: readonly bigint[];
}

const authorsOf = ({ post, original = post }: Status): bigint[] => [post.author, original.author];

/** The cached value, for a merge, and its users. Undefined if they are too many for the cache. */
async function usersIn(cached: Cached, key: CacheKey) {
  const [value] = (await cached.get([key])) as [Buffer];
  const users = addon.unpackTimeline(key, value)?.hidden;
  return users && { key, value, users };
}

/**
 * Judges reads by the rule of barriers.ts. The cache answers, and SQL for a viewer whose sets are too
 * large for it. Ask after loading what is to be shown: what was written once access had closed is then refused.
 */
export class Sight {
  private readonly blockers: Cached;
  private readonly hidden: Cached;

  constructor(
    private readonly sql: Sql,
    private readonly profiles: ProfileCache,
    cache: Cache,
    /** From the cache. Undefined where it cannot tell. */
    private readonly followedBy: (user: bigint) => Promise<Followed | undefined>,
  ) {
    this.blockers = cache.of(blockersSource, blockersSettling);
    this.hidden = cache.of(hiddenSource, hiddenSettling);
  }

  /** For the lists of any one of the owners: throws a 403. */
  async mustSee(viewer: Viewer, ...eitherOf: [bigint, ...bigint[]]): Promise<void> {
    if (viewer.seesAll || eitherOf.some((owner) => owner === viewer.user)) return;
    const { barriers } = await this.survey(viewer, eitherOf);
    const [first] = eitherOf;
    if (eitherOf.some((owner) => !barriers.has(owner))) return;
    throw refusalAt(barriers.get(first) as number, first);
  }

  /** Those of the owners whose posts and lists the viewer sees. */
  async among(viewer: Viewer, owners: readonly bigint[]): Promise<bigint[]> {
    const { barriers } = await this.survey(viewer, owners);
    return owners.filter((owner) => !barriers.has(owner));
  }

  /** The filter of every read of whole posts. */
  async visible<S extends Judged>(viewer: Viewer, statuses: readonly S[]): Promise<S[]> {
    const admitted = statuses.filter(({ post }) => viewer.mayRead('setting', post.author));
    const refusalOf = await this.judge(viewer, admitted);
    return admitted.filter((status) => !refusalOf(status));
  }

  /** For a status that a request names: throws a 403, or a 404 for a repost that nobody is shown. */
  async mustSeeStatus(viewer: Viewer, status: Judged): Promise<void> {
    const refusal = (await this.judge(viewer, [status]))(status);
    if (refusal) throw refusal();
  }

  blockersOf = (user: bigint) => usersIn(this.blockers, blockersKey(user));

  /** Those whom the user mutes, blocks or is blocked by. */
  hiddenBy = (user: bigint) => usersIn(this.hidden, hiddenKey(user));

  /** Gives a function that tells why one of the statuses is not for the viewer. */
  private async judge(viewer: Viewer, statuses: readonly Judged[]) {
    const isPlain = ({ post, original }: Status): boolean =>
      !original && (viewer.seesAll || post.author === viewer.user);
    const authors = statuses.filter((status) => !isPlain(status)).flatMap(authorsOf);
    const known = statuses.every((status) => status.closed)
      ? new Set(statuses.flatMap((status) => status.closed ?? []))
      : undefined;
    const [{ barriers, closed }, joined] = await Promise.all([
      this.survey(viewer, [...new Set(authors)], known),
      this.joinedAmong(viewer, [...new Set(statuses.flatMap(({ post }) => post.closedIn ?? []))]),
    ]);
    return (status: Status): (() => ApiError) | undefined => {
      const { post, original } = status;
      if (post.closedIn !== undefined) {
        if (!joined.includes(post.closedIn)) return postOfClosedChannel;
        if (barriers.get(post.author) !== Barrier.blocked) return undefined;
      }
      if (original && closed.has(original.author) && !barriers.has(post.author)) return noSuchPost;
      const owner = authorsOf(status).find((id) => barriers.has(id));
      return owner === undefined ? undefined : () => refusalAt(barriers.get(owner) as number);
    };
  }

  private async joinedAmong({ user, seesAll }: Viewer, channels: bigint[]): Promise<bigint[]> {
    if (user === undefined) return seesAll ? channels : [];
    const followed = channels.length > 0 ? await this.followedBy(user) : undefined;
    if (followed) return channels.filter((id) => followed.channels.includes(id));
    const positions = await readPositions(
      this.sql,
      channels.map((id) => membership(id, user)),
    );
    return channels.filter((_, at) => positions[at] !== undefined);
  }

  /** Which of the owners are protected, and the barriers that stand. */
  private async survey(viewer: Viewer, owners: readonly bigint[], known?: Set<bigint>) {
    const barriers = new Map<bigint, number>();
    if (owners.length === 0) return { barriers, closed: new Set<bigint>() };
    const { user, seesAll } = viewer;
    const [closed, blockers] = await Promise.all([
      known ?? this.profiles.protectedAmong(owners),
      user === undefined ? { users: new BigUint64Array() } : this.blockersOf(user),
    ]);
    const doubtful: bigint[] = [];
    for (const owner of seesAll ? [] : owners) {
      if (owner === user) continue;
      if (blockers?.users.includes(owner)) barriers.set(owner, Barrier.blocked);
      else if (closed.has(owner) && user === undefined) barriers.set(owner, Barrier.protected);
      else if (closed.has(owner) || !blockers) doubtful.push(owner);
    }
    const followed =
      blockers && doubtful.length > 0 ? await this.followedBy(user as bigint) : undefined;
    for (const owner of followed ? doubtful.splice(0) : [])
      if (!followed?.users.includes(owner)) barriers.set(owner, Barrier.protected);
    for (const ids of slices(doubtful, IDS_PER_STATEMENT)) {
      const rows = await this.sql.rows<[string, unknown]>(
        `SELECT CAST(o.id AS CHAR), ${barrierSql(viewer, 'o.id')} AS barrier ` +
          `FROM (SELECT ${ids.join(' AS id UNION ALL SELECT ')} AS id) o`,
      );
      for (const [id, barrier] of rows)
        if (Number(barrier)) barriers.set(BigInt(id), Number(barrier));
    }
    return { barriers, closed };
  }
}
