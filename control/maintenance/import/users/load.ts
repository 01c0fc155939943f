import { appendToLog } from '../../../store/log/log.js';
import { slices } from '../../../base/concurrency/batcher.js';
import { readWithheld } from '../../../store/lists/withheld.js';
import type { Sql, SqlPool } from '../../../store/sql/pool.js';
import {
  indexSomeNames,
  readAlike,
  readHolders,
  type Holder,
} from '../../../social/users/look-alikes.js';
import { areAlike, describeInvisible, looksOf, type Looks } from '../../../social/users/looks.js';
import { nameKey } from '../../../social/users/names.js';
import { isNameTaken } from '../../../social/users/profile-writer.js';
import { InputError, quote } from '../input-error.js';
import { openRecords } from '../columns/records.js';
import { Loading, type Committed } from '../loading.js';
import type { ImportOptions } from '../options.js';
import { summarize, type Observer, type Summary } from '../report.js';
import type { ByteSource } from '../text/unpack.js';
import { Details } from './details.js';
import { readUsers, type UserRow } from './read.js';
import { inTransaction, lockUsers } from './rows.js';

const CHUNK = 2000;
const PLAIN_NAME = /^[\w-]+$/;

// The server compares the names, so that a file of any size takes little memory here.
const CREATE_STAGE = `CREATE TEMPORARY TABLE import_users (
  place BIGINT NOT NULL PRIMARY KEY,
  line BIGINT NOT NULL,
  id BIGINT NOT NULL UNIQUE,
  name_key VARBINARY(768) NOT NULL UNIQUE,
  screen_name VARCHAR(64) NOT NULL,
  name VARCHAR(200),
  look BIGINT NOT NULL,
  lower_look BIGINT NOT NULL,
  KEY by_look (look),
  KEY by_lower_look (lower_look)
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin`;

/** An id's hold on a screen name, in the database or earlier in the file. */
interface Claim {
  id: bigint;
  key: string;
  /** 0 in the database. */
  line: number;
}

async function readClaims(sql: Sql, table: string, line: string, wanted: Claim[]) {
  const select = `SELECT id, name_key, ${line} FROM ${table} WHERE name_key IS NOT NULL AND`;
  type Row = [id: string, key: Buffer, line: string];
  const rows = [
    ...(await sql.rows<Row>(`${select} id IN (${wanted.map(({ id }) => id).join()})`)),
    ...(await sql.rows<Row>(`${select} name_key IN (?)`, [wanted.map(({ key }) => key)])),
  ];
  return rows.map(([id, key, at]): Claim => ({
    id: BigInt(id),
    key: String(key),
    line: Number(at),
  }));
}

/** Any large application has its Amie and Arnie, or mikel and mike1, and they keep their names. */
const clash = (one: string, other: string): boolean =>
  !(PLAIN_NAME.test(one) && PLAIN_NAME.test(other)) && areAlike(one, other);

/** Throws at the first name that looks like another user's, among the holders or before it. */
function refuseAlike(users: readonly (Holder & { line: number })[], holders: Holder[]): void {
  const byLook = new Map<string, Set<Holder>>();
  const note = (holder: Holder): void => {
    for (const look of holder.looks) byLook.set(look, (byLook.get(look) ?? new Set()).add(holder));
  };
  holders.forEach(note);
  for (const user of users) {
    const rival = user.looks
      .flatMap((look) => [...(byLook.get(look) ?? [])])
      .find((holder) => clash(holder.screenName, user.screenName));
    if (rival) {
      const taken = `${quote(rival.screenName)}, which is taken by id ${rival.id}`;
      throw new InputError(`screen name ${quote(user.screenName)} looks like ${taken}`, user.line);
    }
    note(user);
  }
}

/** How many users are staged, each at its place from 0, and how many are not, by the reason. */
type Tally = Record<'staged' | 'kept' | 'withheld', number>;

/** Stages the users who have no screen name yet. */
async function stage(sql: Sql, rows: readonly UserRow[], tally: Tally): Promise<void> {
  const wanted = rows.flatMap(({ screenName, ...row }) =>
    screenName === undefined ? [] : { ...row, screenName, key: nameKey(screenName) },
  );
  if (wanted.length === 0) return;
  const claims = [
    ...(await readClaims(sql, 'users', '0', wanted)),
    ...(await readClaims(sql, 'import_users', 'line', wanted)),
  ];
  const byId = new Map(claims.map((claim) => [claim.id, claim]));
  const byKey = new Map(claims.map((claim) => [claim.key, claim]));
  const fresh = [];
  for (const user of wanted) {
    const own = byId.get(user.id);
    const holder = byKey.get(user.key);
    if (own?.key === user.key) continue;
    if (own?.line) {
      throw new InputError(`id ${user.id} has another screen name on line ${own.line}`, user.line);
    } else if (own) {
      tally.kept++;
    } else if (holder) {
      const where = holder.line ? ` on line ${holder.line}` : '';
      const cause = `screen name ${quote(user.screenName)} is taken by id ${holder.id}${where}`;
      throw new InputError(cause, user.line);
    } else {
      const invisible = describeInvisible(user.screenName);
      if (invisible) {
        throw new InputError(`screen name ${quote(user.screenName)} ${invisible}`, user.line);
      }
      byId.set(user.id, user);
      byKey.set(user.key, user);
      fresh.push({ ...user, looks: looksOf(user.screenName) });
    }
  }
  if (fresh.length === 0) return;
  const looks = fresh.flatMap((user) => user.looks);
  refuseAlike(fresh, [
    ...(await readAlike(sql, looks)),
    ...(await readHolders(sql, 'import_users', looks)),
  ]);
  const values = fresh.map(({ line, id, key, screenName, name, looks }) => {
    return [tally.staged++, line, String(id), key, screenName, name, ...looks];
  });
  await sql.run('INSERT INTO import_users VALUES ?', [values]);
}

async function copyNames(sql: Sql, range: string, ids: string[]) {
  const withheld = await lockUsers(sql, ids);
  if (withheld.length > 0)
    await sql.run(`DELETE FROM import_users WHERE id IN (${withheld.join()})`);
  try {
    const { affectedRows } = await sql.run(
      'UPDATE import_users s STRAIGHT_JOIN users u ON u.id = s.id ' +
        'SET u.screen_name = s.screen_name, u.name_key = s.name_key, ' +
        'u.look = s.look, u.lower_look = s.lower_look, ' +
        `u.name = COALESCE(u.name, s.name) WHERE ${range} AND u.screen_name IS NULL`,
    );
    return { added: affectedRows, withheld: withheld.length };
  } catch (cause) {
    if (!isNameTaken(cause)) throw cause;
    throw new Error('a screen name was taken after the file was checked', { cause });
  }
}

/** Needs the log's lock: anyone may have taken a look-alike since the file was checked. */
async function checkAgain(sql: Sql, range: string): Promise<void> {
  const rows = await sql.rows<[line: string, id: string, screenName: string, ...Looks]>(
    'SELECT s.line, s.id, s.screen_name, s.look, s.lower_look FROM import_users s ' +
      `STRAIGHT_JOIN users u ON u.id = s.id AND u.name_key = s.name_key WHERE ${range}`,
  );
  const named = rows.map(([line, id, screenName, ...looks]) => ({
    line: Number(line),
    id: BigInt(id),
    screenName,
    looks,
  }));
  const ids = new Set(named.map(({ id }) => id));
  const looks = named.flatMap((user) => user.looks);
  const others = (await readAlike(sql, looks)).filter(({ id }) => !ids.has(id));
  refuseAlike(named, others);
}

async function commitPlaces(sql: Sql, first: number, count: number): Promise<Committed> {
  const range = `s.place BETWEEN ${first} AND ${first + count - 1}`;
  const ids = (await sql.rows<[string]>(`SELECT s.id FROM import_users s WHERE ${range}`)).flat();
  return inTransaction(sql, async () => {
    const copied = await copyNames(sql, range, ids);
    const entry = await appendToLog(sql, { lists: [], profiles: ids });
    await checkAgain(sql, range);
    return { ...copied, seq: entry.seq, entry };
  });
}

/** Details go first, so that no account is found by its name before it is protected. */
async function load(sql: Sql, details: Details, named: number, observer: Observer) {
  const detailed = await details.countStaged();
  const loading = new Loading(detailed + named, CHUNK, observer);
  while (loading.done < detailed) {
    const count = Math.min(loading.room, detailed - loading.done);
    await loading.commit(count, () => details.commitNext(count));
  }
  while (loading.room > 0) {
    const { done, room } = loading;
    await loading.commit(room, () => commitPlaces(sql, done - detailed, room));
  }
  return loading.counts;
}

/** Gives users the screen name, data and protection that they lack. What they have, they keep. */
export async function importUsers(
  file: ByteSource,
  options: ImportOptions,
  pool: SqlPool,
  observer: Observer,
): Promise<Summary> {
  const records = await openRecords(file, options);
  return pool.session(async (sql) => {
    await sql.run(CREATE_STAGE);
    let rows = 0;
    while (await indexSomeNames(sql)) observer.progress({ phase: 'checking', rows });
    const tally = { staged: 0, kept: 0, withheld: 0 };
    const details = await Details.create(sql);
    for await (const batch of readUsers(records)) {
      for (const slice of slices(batch, CHUNK)) {
        const withheld = await readWithheld(
          sql,
          slice.map(({ id }) => id),
        );
        const active = slice.filter(({ id }) => !withheld.has(id));
        tally.withheld += slice.length - active.length;
        await stage(sql, active, tally);
        await details.stage(active);
      }
      observer.progress({ phase: 'checking', rows: (rows += batch.length) });
    }
    await options.texts?.settle(sql, rows, observer);
    const { added, ...loaded } = await load(sql, details, tally.staged, observer);
    const withheld = tally.withheld + loaded.withheld;
    const counts = { rows, added, existing: rows - added - withheld, self_loops: 0 };
    const others = { kept_names: tally.kept, ...(withheld && { withheld }) };
    const protection = records.protection.columns.length > 0 && details.counts;
    return summarize('users', records, { ...counts, ...others, ...protection });
  });
}
