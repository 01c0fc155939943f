import { until } from '../../harness/until.js';

const namesIn = ([rows]) => rows.flatMap(Object.values).map(String);

/** Every table and column that a restore has made, and not removed. */
export const leftByRestores = async (sql) =>
  namesIn(
    await sql.query(
      'SELECT DISTINCT table_name FROM information_schema.columns WHERE table_schema = DATABASE() ' +
        "AND (table_name LIKE 'restore%' OR column_name LIKE 'restore%')",
    ),
  );

/** The name of a restore's copy of the table. */
export const copyOf = async (sql, table) =>
  namesIn(await sql.query(`SHOW TABLES LIKE 'restore\\_________\\_${table}'`))[0];

/**
 * Starts a restore, and holds it as it comes to `timelines`, with the lists loaded. `early` must stop
 * it once it has made its tables. Gives what `start` gave, and a connection whose ROLLBACK lets it go on.
 */
export async function holdRestore(connect, start, early = 'SELECT 1 FROM holders') {
  const [first, holder] = [await connect(), await connect()];
  await first.query('START TRANSACTION');
  await first.query(early);
  const started = start();
  const begun = async () =>
    (await holder.query(`SELECT 1 FROM ${await copyOf(holder, 'progress')} WHERE step >= 0`))[0]
      .length > 0;
  await until(begun, "the restore's tables", { timeoutMs: 120_000 });
  const timelines = await copyOf(holder, 'timelines');
  await holder.query('START TRANSACTION');
  await holder.query(`SELECT * FROM ${timelines} FOR UPDATE`);
  await first.query('ROLLBACK');
  const waiting = `SELECT 1 FROM information_schema.processlist WHERE info LIKE 'INSERT INTO ${timelines}%'`;
  await until(async () => (await first.query(waiting))[0].length > 0, 'the restore to wait', {
    timeoutMs: 120_000,
  });
  first.destroy();
  return { started, holder };
}
