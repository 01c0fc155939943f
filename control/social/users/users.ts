import { appendToLog } from '../../store/log/log.js';
import type { Settler } from '../../store/log/settler.js';
import { Batcher } from '../../base/concurrency/batcher.js';
import { Coalescer } from '../../base/concurrency/coalescer.js';
import { ApiError, invalid } from '../../base/errors.js';
import { InnerKind, Kind } from '../../store/lists/list.js';
import { withheldFromWrites } from '../../store/lists/withheld.js';
import type { Database } from '../../store/sql/database.js';
import { mustBeShown, shownAccountsSql, type Account } from '../visibility/accounts.js';
import { errnoOf } from '../../store/sql/failures.js';
import type { Sql } from '../../store/sql/pool.js';
import { IDS_PER_STATEMENT } from '../../store/sql/limits.js';
import { indexSomeNames, readAlike } from './look-alikes.js';
import { areAlike, describeInvisible, looksOf } from './looks.js';
import { nameKey } from './names.js';

export interface Profile {
  screenName: string | null;
  name: string | null;
}

export interface User extends Account, Profile {
  followers: number;
  friends: number;
  statuses: number;
}

const DUPLICATE_KEY = 1062;
const INDEXING_MS = 2000;

/** For the failure of a statement that sets screen names. */
export const isNameTaken = (error: unknown): boolean => errnoOf(error) === DUPLICATE_KEY;

const COUNTED: Record<string, 'followers' | 'friends' | 'statuses'> = {
  [Kind.followers]: 'followers',
  [Kind.friends]: 'friends',
  [InnerKind.outbox]: 'statuses',
};

/** In order; undefined for a name that nobody has. */
export async function readIdsByName(
  sql: Sql,
  screenNames: readonly string[],
): Promise<(bigint | undefined)[]> {
  if (screenNames.length === 0) return [];
  const keys = screenNames.map(nameKey);
  const rows = await sql.rows<[Buffer, string]>(
    'SELECT name_key, id FROM users WHERE name_key IN (?)',
    [keys],
  );
  const ids = new Map(rows.map(([key, id]) => [key.toString(), BigInt(id)]));
  return keys.map((key) => ids.get(key));
}

/** Needs the log's lock. A user keeps a name from before these rules, in any letter case. */
async function refuseDeceptive(sql: Sql, id: bigint, screenName: string, before: string | null) {
  const kept = before !== null && nameKey(before) === nameKey(screenName) ? before : undefined;
  const invisible = describeInvisible(screenName);
  if (invisible && kept === undefined) throw invalid(`screen_name ${invisible}.`);
  const rivals = (await readAlike(sql, looksOf(screenName))).filter(
    (holder) =>
      holder.id !== id &&
      areAlike(holder.screenName, screenName) &&
      (kept === undefined || !areAlike(holder.screenName, kept)),
  );
  if (rivals.length > 0) {
    throw new ApiError(409, 120, `The screen name ${screenName} looks like one that is taken.`);
  }
}

/** Every id is a user: one that was never seen has no name and empty lists. */
export class Users {
  private readonly reads = new Batcher<readonly bigint[], User[]>(
    (requests) => this.readAll(requests),
    {
      name: 'user lookups',
      concurrency: 2,
      size: IDS_PER_STATEMENT,
      backlog: 100_000,
      weigh: (ids) => ids.length,
    },
  );

  private readonly indexing = new Coalescer<boolean>();

  constructor(
    private readonly database: Database,
    private readonly settler: Settler,
  ) {}

  async load(ids: readonly bigint[]): Promise<User[]> {
    return ids.length > 0 ? this.reads.add(ids) : [];
  }

  async loadOne(id: bigint): Promise<User> {
    return (await this.load([id]))[0] as User;
  }

  /** For a reader: throws a 404 if one of them is withheld. */
  async loadShown(ids: readonly bigint[]): Promise<User[]> {
    const users = await this.load(ids);
    users.forEach(mustBeShown);
    return users;
  }

  idsByName(screenNames: readonly string[]): Promise<(bigint | undefined)[]> {
    return readIdsByName(this.database.reads, screenNames);
  }

  /** Works for a bounded time at the names that an older Skein stored. Only for the primary. */
  async indexNames(): Promise<void> {
    const deadline = performance.now() + INDEXING_MS;
    const step = () => this.indexing.run('', () => indexSomeNames(this.database.writes));
    while ((await step()) && performance.now() < deadline);
  }

  /** Resolves once every later read at this site will see the change. */
  async updateProfile(id: bigint, changes: { screenName?: string; name?: string }): Promise<void> {
    const { screenName, name } = changes;
    const naming =
      screenName === undefined
        ? [null, null, null, null]
        : [screenName, Buffer.from(nameKey(screenName)), ...looksOf(screenName)];
    const commit = async () => {
      if (screenName !== undefined) await this.indexNames();
      return this.database.writes.transaction(async (sql) => {
        await sql.run(
          `INSERT INTO users (id, look, lower_look) VALUES (${id}, NULL, NULL) ` +
            'ON DUPLICATE KEY UPDATE id = id',
        );
        const [[before = null] = []] = await sql.rows<[string | null]>(
          `SELECT screen_name FROM users WHERE id = ${id}`,
        );
        const { affectedRows } = await sql.run(
          'UPDATE users SET screen_name = COALESCE(?, screen_name), ' +
            'name_key = COALESCE(?, name_key), look = COALESCE(?, look), ' +
            `lower_look = COALESCE(?, lower_look), name = COALESCE(?, name) WHERE id = ${id} ` +
            `AND ${shownAccountsSql(String(id))}`,
          [...naming, name],
        );
        if (affectedRows === 0) throw withheldFromWrites(id);
        const entry = await appendToLog(sql, { lists: [], profiles: [String(id)] });
        if (screenName !== undefined && screenName !== before) {
          await refuseDeceptive(sql, id, screenName, before);
        }
        return { entry };
      });
    };
    const { entry } = await this.settler.observe(commit).catch((error: unknown) => {
      if (!isNameTaken(error)) throw error;
      throw new ApiError(409, 120, `The screen name ${screenName ?? ''} is taken.`);
    });
    await this.settler.settleThrough(entry.seq);
  }

  private async readAll(requests: (readonly bigint[])[]): Promise<User[][]> {
    const users = new Map<bigint, User>();
    for (const id of requests.flat()) {
      users.set(id, { id, screenName: null, name: null, followers: 0, friends: 0, statuses: 0 });
    }
    const ids = [...users.keys()].join();
    type Row = [id: string, kind: Buffer | null, size: string | null, string | null, string | null];
    const rows = await this.database.reads.rows<Row>(
      `SELECT id, NULL, 0, screen_name, name FROM users WHERE id IN (${ids}) UNION ALL ` +
        `SELECT id, NULL, NULL, NULL, NULL FROM withheld_accounts WHERE id IN (${ids}) UNION ALL ` +
        `SELECT owner, kind, size, NULL, NULL FROM lists WHERE owner IN (${ids}) AND kind IN (?)`,
      [Object.keys(COUNTED)],
    );
    for (const [id, kind, size, screenName, name] of rows) {
      const user = users.get(BigInt(id)) as User;
      const counted = kind && COUNTED[kind.toString()];
      if (size === null) user.withheld = true;
      else if (counted) user[counted] = Number(size);
      else Object.assign(user, { screenName, name });
    }
    return requests.map((request) => request.map((id) => users.get(id) as User));
  }
}
