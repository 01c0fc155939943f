import { isDeepStrictEqual } from 'node:util';
import { Coalescer } from '../../base/concurrency/coalescer.js';
import { ApiError, invalid } from '../../base/errors.js';
import type { NewTexts } from '../../store/ids/new-texts.js';
import { addTexts } from '../../store/ids/table.js';
import type { Texts } from '../../store/ids/text.js';
import { saveLists } from '../../store/lists/store.js';
import { withheldFromWrites } from '../../store/lists/withheld.js';
import type { OtherFact } from '../../store/log/facts.js';
import { readLogMarks } from '../../store/log/log.js';
import type { Settler } from '../../store/log/settler.js';
import { DUPLICATE_KEY, errnoOf } from '../../store/sql/failures.js';
import type { Sql, SqlPool } from '../../store/sql/pool.js';
import { shownAccountsSql } from '../visibility/accounts.js';
import { mustBeAwaited, type Asker } from '../writes/asker.js';
import { indexSomeNames, readAlike } from './look-alikes.js';
import { areAlike, describeInvisible, looksOf } from './looks.js';
import { nameKey } from './names.js';
import { lockProtection, logProtection } from './protection.js';

interface ProfileChange {
  screenName?: string;
  name?: string;
  protected?: boolean;
  /** JSON text. `null` removes it. */
  data?: string;
}

export const LARGEST_PROFILE_DATA = 1024;

const INDEXING_MS = 2000;

/** For the failure of a statement that sets screen names. */
export const isNameTaken = (error: unknown): boolean => errnoOf(error) === DUPLICATE_KEY;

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

async function readStored(sql: Sql, id: bigint) {
  const [[isProtected, screenName = null, ...others] = []] = await sql.rows<
    [number, string | null, ...unknown[]]
  >(`SELECT protected, screen_name, name, data FROM users WHERE id = ${id}`);
  return { isProtected: isProtected === 1, details: { screenName, others } };
}

/** For a row that was made only to be locked. Tells whether it was one. */
export async function dropBlankProfile(sql: Sql, id: bigint): Promise<boolean> {
  const { affectedRows } = await sql.run(
    `DELETE FROM users WHERE id = ${id} AND COALESCE(screen_name, name, data) IS NULL AND NOT protected`,
  );
  return affectedRows > 0;
}

async function saveProfile(sql: Sql, id: bigint, change: ProfileChange, texts: Texts) {
  const { screenName, name, data } = change;
  const locked = await lockProtection(sql, change.protected === undefined ? [] : [id]);
  const naming =
    screenName === undefined
      ? [null, null, null, null]
      : [screenName, Buffer.from(nameKey(screenName)), ...looksOf(screenName)];
  await sql.run(
    `INSERT INTO users (id, look, lower_look) VALUES (${id}, NULL, NULL) ` +
      'ON DUPLICATE KEY UPDATE id = id',
  );
  const old = await readStored(sql, id);
  const { affectedRows } = await sql.run(
    'UPDATE users SET screen_name = COALESCE(?, screen_name), ' +
      'name_key = COALESCE(?, name_key), look = COALESCE(?, look), ' +
      `lower_look = COALESCE(?, lower_look), name = COALESCE(?, name), ` +
      `protected = COALESCE(?, protected), data = NULLIF(COALESCE(?, data), 'null') WHERE id = ${id} ` +
      `AND ${shownAccountsSql(String(id))}`,
    [...naming, name, change.protected, data],
  );
  if (affectedRows === 0) throw withheldFromWrites(id);
  const { isProtected, details } = await readStored(sql, id);
  const flipped = isProtected === old.isProtected ? [] : [id];
  const user = String(id);
  const facts: OtherFact[] = isDeepStrictEqual(details, old.details) ? [] : [['profile', user]];
  if (flipped.length > 0) facts.push([isProtected ? 'protect' : 'unprotect', user]);
  if (facts.length === 0) {
    const wasBlank = await dropBlankProfile(sql, id);
    await saveLists(sql, locked.all);
    if (!wasBlank) await addTexts(sql, texts.values());
    return { seq: (await readLogMarks(sql)).seq };
  }
  const entry = await logProtection(sql, locked, flipped, { lists: [], profiles: [user], facts });
  const before = old.details.screenName;
  if (screenName !== undefined && screenName !== before) {
    await refuseDeceptive(sql, id, screenName, before);
  }
  await addTexts(sql, texts.values());
  return { seq: entry.seq, entry };
}

/** Changes users' profiles. */
export class ProfileWriter {
  private readonly indexing = new Coalescer<boolean>();

  constructor(
    private readonly pool: SqlPool,
    private readonly settler: Settler,
    private readonly newTexts: NewTexts,
  ) {}

  /** Works for a bounded time at the names that an older Skein stored. Only for the primary. */
  async indexNames(): Promise<void> {
    const deadline = performance.now() + INDEXING_MS;
    const step = () => this.indexing.run('', () => indexSomeNames(this.pool));
    while ((await step()) && performance.now() < deadline);
  }

  /** Resolves once every later read at this site will see the change. */
  async update(id: bigint, change: ProfileChange, asker: Asker): Promise<void> {
    const texts = this.newTexts.now([id]);
    const commit = async () => {
      if (change.screenName !== undefined) await this.indexNames();
      return this.pool.transaction(async (sql) => {
        const saved = await saveProfile(sql, id, change, texts);
        await mustBeAwaited(asker);
        return saved;
      });
    };
    const { seq } = await this.settler.observe(commit).catch((error: unknown) => {
      if (!isNameTaken(error)) throw error;
      throw new ApiError(409, 120, `The screen name ${change.screenName ?? ''} is taken.`);
    });
    await this.settler.settleThrough(seq);
  }
}
