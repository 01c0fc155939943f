import type { CacheKey } from '../../base/addon.js';
import type { Cache } from '../../store/cache/cache.js';
import { cachedJson, type CachedJson } from '../../store/cache/json-value.js';
import type { NewTexts } from '../../store/ids/new-texts.js';
import { addTexts } from '../../store/ids/table.js';
import { InnerKind, Kind } from '../../store/lists/list.js';
import { readLogMarks, type LogEntry } from '../../store/log/log.js';
import type { Settler } from '../../store/log/settler.js';
import type { Database } from '../../store/sql/database.js';
import type { SqlPool } from '../../store/sql/pool.js';
import type { Merges } from '../timelines/merges.js';
import { mustBeShown } from '../visibility/accounts.js';
import type { Sight } from '../visibility/sight.js';
import type { Viewer } from '../visibility/viewer.js';
import { mustBeAwaited, type Asker } from '../writes/asker.js';
import type { Writer } from '../writes/writer.js';
import {
  listOf,
  noSuchList,
  selectLists,
  type CuratedList,
  type ListDetails,
  type ListRow,
} from './store.js';
import { destroyList, insertList, readEveryMember } from './writes.js';

export const listKey = (id: bigint): CacheKey => ({ kind: InnerKind.curatedList, owner: id });

/** A list that there is not is not cached: it may yet be made. */
export const readListRows = (pool: SqlPool, keys: readonly CacheKey[]) =>
  pool.snapshot(async (sql) => {
    const { seq: version } = await readLogMarks(sql);
    const rows = await selectLists(sql, `WHERE id IN (${keys.map(({ owner }) => owner).join()})`);
    return { version, values: keys.map(({ owner }) => rows.find(([id]) => id === String(owner))) };
  });

/** Every change to a list touches its members. */
const outdatedBy = (entries: readonly LogEntry[]) =>
  entries.flatMap(({ seq: version, change }) =>
    change.lists
      .filter(([kind]) => kind === Kind['list-members'])
      .map(([, id]) => ({ key: listKey(BigInt(id)), version })),
  );

const isOwn = (viewer: Viewer, owner: bigint): boolean => viewer.seesAll || viewer.user === owner;

export class CuratedLists {
  private readonly rows: CachedJson<CacheKey, ListRow | undefined>;

  constructor(
    private readonly database: Pick<Database, 'reads' | 'writes'>,
    cache: Cache,
    private readonly settler: Settler,
    private readonly writer: Writer,
    private readonly sight: Sight,
    private readonly merges: Merges,
    private readonly newTexts: NewTexts,
  ) {
    this.rows = cachedJson(cache, readListRows, { outdatedBy });
  }

  /** Throws a 404 for another's private list, and a 403 if its owner is closed to the viewer. */
  async find(id: bigint, viewer: Viewer): Promise<CuratedList> {
    const [row] = await this.rows.get([listKey(id)]);
    const list = row && listOf(row);
    if (!list || !(list.isPublic || isOwn(viewer, list.owner))) throw noSuchList();
    await this.mustSeeOwner(list.owner, viewer);
    return list;
  }

  /** Newest first. A cursor is a list's id, and negative for the lists above it. */
  async ownedBy(owner: bigint, viewer: Viewer, cursor: bigint, count: number) {
    const shown = isOwn(viewer, owner) ? '' : 'AND is_public';
    const all = await selectLists(
      this.database.reads,
      `WHERE owner = ${owner} ${shown} ORDER BY id DESC`,
    );
    await this.mustSeeOwner(owner, viewer);
    const lists = all.map(listOf);
    // Ids are shifted by one, since the cursor -1 means the first page.
    const placeOf = (list: CuratedList): bigint => list.id + 1n;
    const page =
      cursor < -1n
        ? lists.filter((list) => placeOf(list) > -cursor).slice(-count)
        : lists.filter((list) => cursor === -1n || placeOf(list) < cursor).slice(0, count);
    const [first, last] = [page[0], page.at(-1)];
    return {
      lists: page,
      next: last && last !== lists.at(-1) ? placeOf(last) : 0n,
      previous: first && first !== lists[0] ? -placeOf(first) : 0n,
    };
  }

  async create(owner: bigint, details: ListDetails, asker: Asker): Promise<CuratedList> {
    const texts = this.newTexts.now([owner]);
    const { list, entry } = await this.settler.observe(() =>
      this.database.writes.transaction(async (sql) => {
        const made = await insertList(sql, owner, details);
        await mustBeAwaited(asker);
        await addTexts(sql, texts.values());
        return made;
      }),
    );
    await this.settler.settleThrough(entry.seq);
    return list;
  }

  async destroy(list: CuratedList, asker: Asker): Promise<void> {
    const attempt = async () =>
      this.writer.submit(
        destroyList(list, await readEveryMember(this.database.writes, list.id)),
        asker,
      );
    while (!(await attempt()));
  }

  private async mustSeeOwner(owner: bigint, viewer: Viewer): Promise<void> {
    viewer.mustRead('setting', owner);
    // Only an active account has an outbox, so a warm one tells that with no query.
    const [outbox] = await this.merges.boxes([owner]);
    mustBeShown({ id: owner, withheld: !outbox });
    await this.sight.mustSee(viewer, owner);
  }
}
