import { addon } from '../../base/addon.js';
import { slices } from '../../base/concurrency/batcher.js';
import { notFound } from '../../base/errors.js';
import type { Cache, Cached } from '../../store/cache/cache.js';
import { IDS_PER_STATEMENT } from '../../store/sql/limits.js';
import type { Sql } from '../../store/sql/pool.js';
import type { Status } from '../posts/post.js';
import type { ProfileCache } from '../users/profile-cache.js';
import { Barrier, barrierSql, refusalAt } from './barriers.js';
import { blockersKey, blockersSettling, blockersSource } from './blockers.js';
import type { Viewer } from './viewer.js';

const authorsOf = ({ post, original = post }: Status): bigint[] => [post.author, original.author];

/**
 * Judges reads by the rule of barriers.ts. The cache answers for open accounts, and SQL for the
 * rest. Ask after loading what is to be shown: what was written once access had closed is then refused.
 */
export class Sight {
  private readonly blockers: Cached;

  constructor(
    private readonly sql: Sql,
    private readonly profiles: ProfileCache,
    cache: Cache,
  ) {
    this.blockers = cache.of(blockersSource, blockersSettling);
  }

  /** For the lists of any one of the owners: throws a 403. */
  async mustSee(viewer: Viewer, ...eitherOf: [bigint, ...bigint[]]): Promise<void> {
    if (viewer.seesAll || eitherOf.some((owner) => owner === viewer.user)) return;
    const { barriers } = await this.survey(viewer, eitherOf);
    const [first] = eitherOf;
    if (eitherOf.some((owner) => !barriers.has(owner))) return;
    throw refusalAt(barriers.get(first) as number, first);
  }

  /** The filter of every read of whole posts. */
  async visible(viewer: Viewer, statuses: readonly Status[]): Promise<Status[]> {
    const admitted = statuses.filter(({ post }) => viewer.mayRead('setting', post.author));
    const { barriers, isHidden } = await this.surveyStatuses(viewer, admitted);
    return admitted.filter(
      (status) => !isHidden(status) && !authorsOf(status).some((id) => barriers.has(id)),
    );
  }

  /** For a status that a request names: throws a 403, or a 404 for a repost that nobody is shown. */
  async mustSeeStatus(viewer: Viewer, status: Status): Promise<void> {
    const { barriers, isHidden } = await this.surveyStatuses(viewer, [status]);
    const { author } = status.post;
    if (!barriers.has(author) && isHidden(status)) {
      throw notFound('No status was found with that id.', 144);
    }
    const closed = authorsOf(status).find((id) => barriers.has(id));
    if (closed !== undefined) throw refusalAt(barriers.get(closed) as number, closed);
  }

  /** The cached value, for a merge, and its users. Undefined if they are too many for the cache. */
  async blockersOf(user: bigint) {
    const key = blockersKey(user);
    const [value] = (await this.blockers.get([key])) as [Buffer];
    const users = addon.unpackTimeline(key, value)?.hidden;
    return users && { key, value, users };
  }

  private async surveyStatuses(viewer: Viewer, statuses: readonly Status[]) {
    const isPlain = ({ post, original }: Status): boolean =>
      !original && (viewer.seesAll || post.author === viewer.user);
    const authors = statuses.filter((status) => !isPlain(status)).flatMap(authorsOf);
    const { barriers, closed } = await this.survey(viewer, [...new Set(authors)]);
    const isHidden = ({ original }: Status) =>
      original !== undefined && closed.has(original.author);
    return { barriers, isHidden };
  }

  /** Which of the owners are protected, and the barriers that stand. */
  private async survey(viewer: Viewer, owners: readonly bigint[]) {
    const barriers = new Map<bigint, number>();
    if (owners.length === 0) return { barriers, closed: new Set<bigint>() };
    const { user, seesAll } = viewer;
    const [closed, blockers] = await Promise.all([
      this.profiles.protectedAmong(owners),
      user === undefined ? { users: new BigUint64Array() } : this.blockersOf(user),
    ]);
    const doubtful: bigint[] = [];
    for (const owner of seesAll ? [] : owners) {
      if (owner === user) continue;
      if (blockers?.users.includes(owner)) barriers.set(owner, Barrier.blocked);
      else if (closed.has(owner) && user === undefined) barriers.set(owner, Barrier.protected);
      else if (closed.has(owner) || !blockers) doubtful.push(owner);
    }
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
