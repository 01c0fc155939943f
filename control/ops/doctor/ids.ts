import type { Settings } from '../../base/settings/schema.js';
import { otherSort, readSort } from '../../store/ids/table.js';
import type { IdSort } from '../../store/ids/text.js';
import { SqlPool, type Sql } from '../../store/sql/pool.js';
import { siteOf } from '../../store/sql/site.js';
import { failed, fine, skipped, type Finding } from './check.js';

export async function checkIds(sql: Sql, sort: IdSort): Promise<Finding> {
  const held = await readSort(sql);
  if (held === '') return skipped('no process has used the database');
  return held === sort ? fine(sort) : failed(...otherSort(sort, held));
}

/** With no service, since one of the other sort refuses to start. */
export async function checkIdsAlone(settings: Settings): Promise<Finding> {
  const options = { connections: 1, isolation: 'READ COMMITTED', timeoutMs: 3000 } as const;
  const pool = new SqlPool(siteOf(settings).server, options);
  try {
    return await checkIds(pool, settings.ids);
  } finally {
    await pool.close();
  }
}
