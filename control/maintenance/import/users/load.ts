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
import { isNameTaken } from '../../../social/users/users.js';
import { InputError, quote } from '../input-error.js';
import type { UserRow } from './read.js';
import type { Counts, Observer } from '../report.js';

const CHUNK = 2000;
const PLAIN_NAME = /^[\w-]+$/;

// The server compares the names, so that a file of any size takes little memory here.
const CREATE_STAGE = `CREATE TEMPORARY TABLE import_users (
  line BIGINT NOT NULL PRIMARY KEY,
  id BIGINT NOT NULL UNIQUE,
  name_key VARBINARY(768) NOT NULL UNIQUE,
  screen_name VARCHAR(64) NOT NULL,
  name VARCHAR(200),
  look BIGINT NOT NULL,
  lower_look BIGINT NOT NULL,
  KEY by_look (look),
  KEY by_lower_look (lower_look)
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin`;

/** An id's hold on a screen name, in the database or (with a line) earlier in the file. */
interface Claim {
  id: bigint;
  key: string;
  line: number | undefined;
}

async function readClaims(
  sql: Sql,
  table: string,
  line: string,
  wanted: Claim[],
): Promise<Claim[]> {
  const select = `SELECT id, name_key, ${line} FROM ${table} WHERE name_key IS NOT NULL AND`;
  type Row = [id: string, key: Buffer, line: string | null];
  const rows = [
    ...(await sql.rows<Row>(`${select} id IN (${wanted.map(({ id }) => id).join()})`)),
    ...(await sql.rows<Row>(`${select} name_key IN (?)`, [wanted.map(({ key }) => key)])),
  ];
  return rows.map(([id, key, at]) => ({
    id: BigInt(id),
    key: key.toString(),
    line: at === null ? undefined : Number(at),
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

/** Stages the users who have no screen name yet, and gives how many keep another. */
async function stage(sql: Sql, rows: readonly UserRow[]): Promise<number> {
  const wanted = rows.map((row) => ({ ...row, key: nameKey(row.screenName) }));
  const claims = [
    ...(await readClaims(sql, 'users', 'NULL', wanted)),
    ...(await readClaims(sql, 'import_users', 'line', wanted)),
  ];
  const byId = new Map(claims.map((claim) => [claim.id, claim]));
  const byKey = new Map(claims.map((claim) => [claim.key, claim]));
  const fresh = [];
  let kept = 0;
  for (const user of wanted) {
    const own = byId.get(user.id);
    const holder = byKey.get(user.key);
    if (own?.key === user.key) continue;
    if (own?.line) {
      throw new InputError(`id ${user.id} has another screen name on line ${own.line}`, user.line);
    } else if (own) {
      kept++;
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
  if (fresh.length === 0) return kept;
  const looks = fresh.flatMap((user) => user.looks);
  refuseAlike(fresh, [
    ...(await readAlike(sql, looks)),
    ...(await readHolders(sql, 'import_users', looks)),
  ]);
  await sql.run('INSERT INTO import_users VALUES ?', [
    fresh.map((one) => [one.line, String(one.id), one.key, one.screenName, one.name, ...one.looks]),
  ]);
  return kept;
}

/** Takes out those who were withheld after the check. Their rows in `users` must be locked. */
async function unstageWithheld(sql: Sql, ids: string[]): Promise<number> {
  const withheld = [...(await readWithheld(sql, ids.map(BigInt)))];
  if (withheld.length === 0) return 0;
  const theirs = `id IN (${withheld.join()})`;
  await sql.run(`DELETE FROM import_users WHERE ${theirs}`);
  await sql.run(`DELETE FROM users WHERE ${theirs} AND screen_name IS NULL AND name IS NULL`);
  return withheld.length;
}

async function copyLines(sql: Sql, range: string, ids: string[]) {
  // Ids go in alone, since an upsert would take a clash of names for a clash of ids.
  await sql.run(
    `INSERT INTO users (id) SELECT s.id FROM import_users s WHERE ${range} ` +
      'ON DUPLICATE KEY UPDATE users.id = users.id',
  );
  const skipped = await unstageWithheld(sql, ids);
  try {
    const { affectedRows } = await sql.run(
      'UPDATE import_users s STRAIGHT_JOIN users u ON u.id = s.id ' +
        'SET u.screen_name = s.screen_name, u.name_key = s.name_key, ' +
        'u.look = s.look, u.lower_look = s.lower_look, ' +
        `u.name = COALESCE(u.name, s.name) WHERE ${range} AND u.screen_name IS NULL`,
    );
    return { named: affectedRows, skipped };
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
  const holders = await readAlike(
    sql,
    named.flatMap(({ looks }) => looks),
  );
  refuseAlike(
    named,
    holders.filter(({ id }) => !ids.has(id)),
  );
}

/** The stage lives on this connection, so the pool cannot lend the transaction. */
async function commitLines(
  sql: Sql,
  first: number,
): Promise<{ named: number; skipped: number; seq?: number }> {
  const range = `s.line BETWEEN ${first} AND ${first + CHUNK - 1}`;
  const ids = await sql.rows<[string]>(`SELECT s.id FROM import_users s WHERE ${range}`);
  if (ids.length === 0) return { named: 0, skipped: 0 };
  await sql.run('START TRANSACTION');
  try {
    const copied = await copyLines(sql, range, ids.flat());
    const { seq } = await appendToLog(sql, { lists: [], profiles: ids.flat() });
    await checkAgain(sql, range);
    await sql.run('COMMIT');
    return { ...copied, seq };
  } catch (error) {
    await sql.run('ROLLBACK').catch(() => undefined);
    throw error;
  }
}

/** Names the users who have no screen name. One who has keeps it. */
export function loadUsers(
  pool: SqlPool,
  batches: AsyncIterable<UserRow[]>,
  observer: Observer,
): Promise<Counts> {
  return pool.session(async (sql) => {
    await sql.run(CREATE_STAGE);
    while (await indexSomeNames(sql)) observer.progress({ phase: 'checking', rows: 0 });
    let [rows, lines, kept, added, withheld] = [0, 0, 0, 0, 0];
    for await (const batch of batches) {
      for (const slice of slices(batch, CHUNK)) {
        const barred = await readWithheld(
          sql,
          slice.map(({ id }) => id),
        );
        const allowed = slice.filter(({ id }) => !barred.has(id));
        withheld += slice.length - allowed.length;
        if (allowed.length > 0) kept += await stage(sql, allowed);
      }
      rows += batch.length;
      lines = batch.at(-1)?.line ?? lines;
      observer.progress({ phase: 'checking', rows });
    }
    for (let line = 1; line <= lines; line += CHUNK) {
      observer.progress({ phase: 'loading', done: Math.floor((rows * line) / lines), total: rows });
      const { named, skipped, seq } = await commitLines(sql, line);
      added += named;
      withheld += skipped;
      if (seq !== undefined) await observer.committed(seq);
    }
    const existing = rows - added - withheld;
    return {
      rows,
      added,
      existing,
      self_loops: 0,
      kept_names: kept,
      ...(withheld && { withheld }),
    };
  });
}
