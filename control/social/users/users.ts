import { Batcher, slices } from '../../base/concurrency/batcher.js';
import { InnerKind, Kind } from '../../store/lists/list.js';
import { IDS_PER_STATEMENT } from '../../store/sql/limits.js';
import type { Sql } from '../../store/sql/pool.js';
import { mustBeShown, type Account } from '../visibility/accounts.js';
import { nameKey } from './names.js';

export interface Profile {
  screenName: string | null;
  name: string | null;
}

export interface User extends Account, Profile {
  protected: boolean;
  /** The application's own JSON, as text. */
  data?: string;
  followers: number;
  friends: number;
  statuses: number;
}

const COUNTED: Record<string, 'followers' | 'friends' | 'statuses'> = {
  [Kind.followers]: 'followers',
  [Kind.friends]: 'friends',
  [InnerKind.outbox]: 'statuses',
};

/** Those who have the names, by the names' keys. */
export async function readNameHolders(sql: Sql, screenNames: readonly string[]) {
  const rows =
    screenNames.length === 0
      ? []
      : await sql.rows<[Buffer, string, string]>(
          'SELECT name_key, id, screen_name FROM users WHERE name_key IN (?)',
          [screenNames.map(nameKey)],
        );
  return new Map(
    rows.map(([key, id, screenName]) => [key.toString(), { id: BigInt(id), screenName }]),
  );
}

/** In order; undefined for a name that nobody has. */
export async function readIdsByName(
  sql: Sql,
  screenNames: readonly string[],
): Promise<(bigint | undefined)[]> {
  const holders = await readNameHolders(sql, screenNames);
  return screenNames.map((name) => holders.get(nameKey(name))?.id);
}

/** As one who was never seen. */
export const blankUser = (id: bigint): User => ({
  id,
  screenName: null,
  name: null,
  protected: false,
  followers: 0,
  friends: 0,
  statuses: 0,
});

export async function readUsers(sql: Sql, wanted: readonly bigint[]): Promise<Map<bigint, User>> {
  const users = new Map<bigint, User>();
  for (const id of wanted) users.set(id, blankUser(id));
  if (users.size === 0) return users;
  const ids = [...users.keys()].join();
  type Row = [id: string, kind: Buffer | null, size: string | null, ...(string | null)[]];
  const rows = await sql.rows<Row>(
    `SELECT id, NULL, protected, screen_name, name, data FROM users WHERE id IN (${ids}) UNION ALL ` +
      `SELECT id, NULL, NULL, NULL, NULL, NULL FROM withheld_accounts WHERE id IN (${ids}) UNION ALL ` +
      `SELECT owner, kind, total, NULL, NULL, NULL FROM lists WHERE owner IN (${ids}) AND kind IN (?)`,
    [Object.keys(COUNTED)],
  );
  for (const [id, kind, size, screenName, name, data] of rows) {
    const user = users.get(BigInt(id)) as User;
    const counted = kind && COUNTED[kind.toString()];
    if (size === null) user.withheld = true;
    else if (counted) user[counted] = Number(size);
    else
      Object.assign(user, {
        screenName,
        name,
        protected: Number(size) === 1,
        data: data ?? undefined,
      });
  }
  return users;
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

  constructor(
    private readonly sql: Sql,
    /** In order; undefined for a name that nobody has. */
    readonly idsByName: (screenNames: readonly string[]) => Promise<(bigint | undefined)[]>,
  ) {}

  async load(ids: readonly bigint[]): Promise<User[]> {
    const some = Array.from(slices(ids, IDS_PER_STATEMENT), (slice) => this.reads.add(slice));
    return some.length === 1 ? (some[0] as Promise<User[]>) : (await Promise.all(some)).flat();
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

  nameHolders = (screenNames: readonly string[]) => readNameHolders(this.sql, screenNames);

  private async readAll(requests: (readonly bigint[])[]): Promise<User[][]> {
    const users = await readUsers(this.sql, requests.flat());
    return requests.map((request) => request.map((id) => users.get(id) as User));
  }
}
