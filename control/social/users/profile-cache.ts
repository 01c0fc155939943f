import { jsonVersionOf, ownerOfText, packJson, unpackJson } from '../../store/cache/json-value.js';
import type { Cache, Cached } from '../../store/cache/cache.js';
import type { Source } from '../../store/cache/source.js';
import type { View } from '../../store/cache/view.js';
import type { LogEntry } from '../../store/log/log.js';
import { InnerKind } from '../../store/lists/list.js';
import type { CacheKey } from '../../base/addon.js';
import type { Database } from '../../store/sql/database.js';
import { nameKey } from './names.js';
import { readIdsByName, type Profile } from './users.js';

type NameKey = CacheKey & { screenName: string };
type Names = [screenName: string | null, name: string | null];

const small = { ttlSeconds: 3 * 86_400, batchSize: 400, versionOf: jsonVersionOf };

const profileKey = (id: bigint): CacheKey => ({ kind: InnerKind.profile, owner: id });

/** A profile's version is the log number at which it was read. */
const profileSource: Source = {
  ...small,
  async load(pool, keys) {
    const rows = await pool.rows<[seq: string, id: string | null, ...Names]>(
      'SELECT h.seq, u.id, u.screen_name, u.name FROM log_head h LEFT JOIN users u ' +
        `ON u.id IN (${keys.map((key) => key.owner).join()}) WHERE h.id = 1`,
    );
    const found = new Map(rows.map(([, id, ...names]) => [id, names]));
    return keys.map((key) =>
      packJson(key, Number(rows[0]?.[0]), found.get(String(key.owner)) ?? [null, null]),
    );
  },
};

/** A name that nobody has is not cached: it may yet be taken. */
const holderSource: Source = {
  ...small,
  async load(pool, keys) {
    const names = keys.map((key) => (key as NameKey).screenName);
    const ids = await readIdsByName(pool, names);
    return keys.map((key, index) => {
      const id = ids[index];
      return id === undefined ? undefined : packJson(key, 0, String(id));
    });
  },
};

/** Users' names, and the user of a name, through the cache. */
export class ProfileCache {
  private readonly profiles: Cached;
  private readonly holders: Cached;

  constructor(
    private readonly database: Database,
    cache: Cache,
  ) {
    this.profiles = cache.of(profileSource);
    this.holders = cache.of(holderSource);
  }

  async load(ids: readonly bigint[]): Promise<Map<bigint, Profile>> {
    const values = await this.profiles.get(ids.map(profileKey));
    return new Map(
      ids.map((id, index) => {
        const [screenName, name] = unpackJson(values[index] as Buffer) as Names;
        return [id, { screenName, name }];
      }),
    );
  }

  /** The cached holder counts only while that user's profile, which the log keeps true, agrees. */
  async idByName(screenName: string): Promise<bigint | undefined> {
    const wanted = nameKey(screenName);
    const key: NameKey = { kind: InnerKind.nameHolder, owner: ownerOfText(wanted), screenName };
    const [value] = await this.holders.get([key]);
    if (!value) return undefined;
    const id = BigInt(unpackJson(value) as string);
    if (nameKey((await this.load([id])).get(id)?.screenName ?? '') === wanted) return id;
    await this.holders.forget(key);
    return (await readIdsByName(this.database.reads, [screenName]))[0];
  }

  async settle(view: View, entries: readonly LogEntry[]): Promise<void> {
    const outdated = entries.flatMap(({ seq, change: { profiles = [] } }) =>
      profiles.map((id) => ({ key: profileKey(BigInt(id)), version: seq })),
    );
    await this.profiles.settle(view, outdated);
  }
}
