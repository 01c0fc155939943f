// Protection and data. An import only adds them: going public accepts every pending request, which
// a repeated run of an old file must not bring about.
import { lockProtection, logProtection, readProtected } from '../../../social/users/protection.js';
import type { Sql } from '../../../store/sql/pool.js';
import type { Committed } from '../loading.js';
import type { UserRow } from './read.js';
import { inTransaction, lockUsers } from './rows.js';

/** `name` is set only for a user with no screen name, whom the other stage does not have. */
const CREATE_STAGE = `CREATE TEMPORARY TABLE import_details (
  id BIGINT NOT NULL PRIMARY KEY,
  protected TINYINT NOT NULL,
  data TEXT,
  name VARCHAR(200)
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin`;

const WOULD_CHANGE =
  'd.protected > u.protected OR d.data IS NOT NULL AND u.data IS NULL ' +
  'OR d.name IS NOT NULL AND u.name IS NULL';

/** Stages the details of a file's users, and then commits them in order of id. */
export class Details {
  readonly counts = { protected: 0, kept_protected: 0 };
  private after = '-1';

  private constructor(private readonly sql: Sql) {}

  static async create(sql: Sql): Promise<Details> {
    await sql.run(CREATE_STAGE);
    return new Details(sql);
  }

  async stage(rows: readonly UserRow[]): Promise<void> {
    const open = rows.flatMap((row) => (row.protected === false ? row.id : []));
    this.counts.kept_protected += (await readProtected(this.sql, open)).size;
    const values = rows
      .filter((row) => row.protected === true || row.data !== undefined)
      .map((row) => [
        String(row.id),
        row.protected ?? false,
        row.data,
        row.screenName ? null : row.name,
      ]);
    if (values.length === 0) return;
    await this.sql.run(
      'INSERT INTO import_details VALUES ? ON DUPLICATE KEY UPDATE ' +
        'protected = protected OR VALUES(protected), data = COALESCE(data, VALUES(data))',
      [values],
    );
  }

  async countStaged(): Promise<number> {
    const [[count] = []] = await this.sql.rows('SELECT COUNT(*) FROM import_details');
    return Number(count);
  }

  /** A user who is also about to be named is counted then, and not here. */
  async commitNext(count: number): Promise<Committed> {
    const { sql } = this;
    const rows = await sql.rows<[id: string, protects: number, named: string | null]>(
      'SELECT d.id, d.protected, s.id FROM import_details d LEFT JOIN import_users s ON s.id = d.id ' +
        `WHERE d.id > ${this.after} ORDER BY d.id LIMIT ${count}`,
    );
    const ids = rows.map(([id]) => id);
    const range = `d.id > ${this.after} AND d.id <= ${ids.at(-1)}`;
    this.after = ids.at(-1) as string;
    const named = new Set(rows.map(([, , id]) => id));
    const countUnnamed = (some: (string | bigint)[]) =>
      some.filter((id) => !named.has(String(id))).length;

    return inTransaction(sql, async () => {
      const protecting = rows.flatMap(([id, protects]) => (protects ? BigInt(id) : []));
      const locked = await lockProtection(sql, protecting);
      const withheld = await lockUsers(sql, ids);
      if (withheld.length > 0) {
        await sql.run(`DELETE FROM import_details WHERE id IN (${withheld.join()})`);
      }
      const joined = 'import_details d STRAIGHT_JOIN users u ON u.id = d.id';
      const changed = await sql.rows<[id: string, flips: unknown]>(
        `SELECT d.id, d.protected > u.protected FROM ${joined} WHERE ${range} AND (${WOULD_CHANGE})`,
      );
      await sql.run(
        `UPDATE ${joined} SET u.protected = u.protected OR d.protected, ` +
          `u.data = COALESCE(u.data, d.data), u.name = COALESCE(u.name, d.name) WHERE ${range}`,
      );
      const profiles = changed.map(([id]) => id);
      const flipped = changed.flatMap(([id, flips]) => (Number(flips) ? BigInt(id) : []));
      const entry = await logProtection(sql, locked, flipped, { lists: [], profiles });
      this.counts.protected += flipped.length;
      const counts = { added: countUnnamed(profiles), withheld: countUnnamed(withheld) };
      return { ...counts, seq: entry.seq, entry };
    });
  }
}
