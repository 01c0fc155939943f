// Writes the format that docs/internals/formats.md defines. Every later release must still open it.
import { createHash } from 'node:crypto';
import type { IdSort } from '../../store/ids/text.js';
import { SCHEMA_VERSION } from '../../store/sql/migrations/migrate.js';
import type { Sql } from '../../store/sql/pool.js';
import type { Site } from '../../store/sql/site.js';
import { jsonLines, type Emit } from './long-read.js';
import { scanTable } from './scan.js';
import { describeTable, IN_SNAPSHOT, quoted, sourceAt } from './tables.js';

export const SNAPSHOT_FORMAT = 1;

type Stored = string | number | Buffer | null;

const encode = (value: Stored): string | null =>
  Buffer.isBuffer(value) ? value.toString('latin1') : value === null ? null : String(value);

/** A process that has outlived another's upgrade does not know all the tables. */
async function refuseNewerSchema(sql: Sql): Promise<void> {
  const [[version = 0] = []] = await sql.rows<[number]>('SELECT MAX(version) FROM schema_versions');
  if (version <= SCHEMA_VERSION) return;
  throw new Error(`The database has schema version ${version}: export with a Skein that knows it.`);
}

/** `sql` must see one moment throughout. */
export async function writeSnapshot(sql: Sql, site: Site, ids: IdSort, emit: Emit): Promise<void> {
  await refuseNewerSchema(sql);
  const digest = createHash('sha256');
  const write = (...values: unknown[]) => {
    const text = jsonLines(values);
    digest.update(text);
    return emit(text);
  };
  await write({
    skein_snapshot: SNAPSHOT_FORMAT,
    schema: SCHEMA_VERSION,
    ids,
    created_at: new Date(),
  });
  const counts: Record<string, number> = {};
  for (const [table, plan] of IN_SNAPSHOT) {
    const { columns, key } = await describeTable(sql, table);
    await write({ table, columns });
    const names = columns.map(({ name }) => quoted(name));
    const source = await sourceAt(sql, site, table);
    const scan = { ...plan, ...source, key: key.map(quoted), columns: names };
    let count = 0;
    for await (const rows of scanTable<Stored[]>(sql, scan)) {
      count += rows.length;
      await write(...rows.map((row) => row.map(encode)));
    }
    counts[table] = count;
  }
  await emit(jsonLines([{ end: true, rows: counts, sha256: digest.digest('hex') }]));
}
