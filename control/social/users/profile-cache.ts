import { cachedJson, ownerOfText, type CachedJson } from '../../store/cache/json-value.js';
import type { Cache } from '../../store/cache/cache.js';
import type { LogEntry } from '../../store/log/log.js';
import { InnerKind } from '../../store/lists/list.js';
import type { CacheKey } from '../../base/addon.js';
import type { Sql } from '../../store/sql/pool.js';
import { nameKey } from './names.js';
import { readIdsByName, type Profile } from './users.js';

type NameKey = CacheKey & { screenName: string };
export type Names = [screenName: string | null, name: string | null, isProtected?: number | null];

export const profileKey = (id: bigint): CacheKey => ({ kind: InnerKind.profile, owner: id });

/** A profile's version is the log number at which it was read. */
export async function readNames(sql: Sql, keys: readonly CacheKey[]) {
  const rows = await sql.rows<[seq: string, id: string | null, ...Names]>(
    'SELECT h.seq, u.id, u.screen_name, u.name, u.protected FROM log_head h LEFT JOIN users u ' +
      `ON u.id IN (${keys.map((key) => key.owner).join()}) WHERE h.id = 1`,
  );
  const found = new Map(rows.map(([, id, ...names]) => [id, names]));
  const values = keys.map((key): Names => found.get(String(key.owner)) ?? [null, null]);
  return { values, version: Number(rows[0]?.[0]) };
}

const outdatedBy = (entries: readonly LogEntry[]) =>
  entries.flatMap(({ seq, change: { profiles = [] } }) =>
    profiles.map((id) => ({ key: profileKey(BigInt(id)), version: seq })),
  );

/** A name that nobody has is not cached: it may yet be taken. */
async function readHolders(sql: Sql, keys: readonly NameKey[]) {
  const names = keys.map((key) => key.screenName);
  return { values: (await readIdsByName(sql, names)).map((id) => id?.toString()) };
}

/** Users' names and protection, and the user of a name, through the cache. */
export class ProfileCache {
  private readonly profiles: CachedJson<CacheKey, Names>;
  private readonly holders: CachedJson<NameKey, string | undefined>;

  constructor(
    private readonly sql: Sql,
    cache: Cache,
  ) {
    this.profiles = cachedJson(cache, readNames, { outdatedBy });
    this.holders = cachedJson(cache, readHolders);
  }

  async load(ids: readonly bigint[]): Promise<Map<bigint, Profile>> {
    const values = await this.profiles.get(ids.map(profileKey));
    return new Map(
      ids.map((id, index) => {
        const [screenName, name] = values[index] as Names;
        return [id, { screenName, name }];
      }),
    );
  }

  async protectedAmong(ids: readonly bigint[]): Promise<Set<bigint>> {
    const values = await this.profiles.get(ids.map(profileKey));
    return new Set(ids.filter((_, index) => values[index]?.[2]));
  }

  /** The cached holder counts only while that user's profile, which the log keeps true, agrees. */
  async idByName(screenName: string): Promise<bigint | undefined> {
    const wanted = nameKey(screenName);
    const key: NameKey = { kind: InnerKind.nameHolder, owner: ownerOfText(wanted), screenName };
    const [holder] = await this.holders.get([key]);
    if (holder === undefined) return undefined;
    const id = BigInt(holder);
    if (nameKey((await this.load([id])).get(id)?.screenName ?? '') === wanted) return id;
    await this.holders.forget(key);
    return (await readIdsByName(this.sql, [screenName]))[0];
  }
}
