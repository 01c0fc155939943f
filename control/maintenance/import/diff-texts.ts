// A comparison stores nothing, so the ids that only its file has wait in a temporary table.
import { readTexts } from '../../store/ids/table.js';
import { textIn } from '../../store/ids/text.js';
import type { Sql } from '../../store/sql/pool.js';
import type { FileTexts } from './file-texts.js';
import { selectFor } from './posts/stored.js';
import type { Difference, ReportDiff } from './report.js';

/** Of a pair and of a reaction alike, the first two are the application's. */
const APP_IDS = 2;

const CREATE_STAGE = `CREATE TEMPORARY TABLE diff_texts (
  id BIGINT NOT NULL PRIMARY KEY,
  text VARBINARY(128) NOT NULL
) ENGINE = InnoDB`;

async function stage(sql: Sql, texts: FileTexts): Promise<void> {
  for await (const batch of texts.unstored(sql)) {
    const rows = batch.map(({ id, text }) => [String(id), Buffer.from(text)]);
    await sql.run('INSERT INTO diff_texts VALUES ?', [rows]);
  }
}

async function translate(sql: Sql, found: Difference[]): Promise<Difference[]> {
  const ids = found.flatMap((one) => one.slice(0, APP_IDS).flatMap((id) => id ?? []));
  const texts = await readTexts(sql, ids.map(BigInt));
  const staged = await selectFor<[string, Buffer]>(
    sql,
    ids.filter((id) => !texts.has(BigInt(id))),
    (some) => `SELECT id, text FROM diff_texts WHERE id IN (${some.join()})`,
  );
  for (const [id, text] of staged) texts.set(BigInt(id), text.toString());
  return found.map((one) =>
    one.map((id, at) => (id === null || at >= APP_IDS ? id : textIn(texts, BigInt(id)))),
  );
}

/** Reports texts in place of numbers. The whole file must be read before the first report. */
export async function reportingTexts(
  sql: Sql,
  texts: FileTexts,
  report: ReportDiff,
): Promise<ReportDiff> {
  await sql.run(CREATE_STAGE);
  let staged: Promise<void> | undefined;
  return async (side, found) => {
    await (staged ??= stage(sql, texts));
    await report(side, await translate(sql, found));
  };
}
