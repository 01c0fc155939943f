import { readTexts } from '../../store/ids/table.js';
import { textIn } from '../../store/ids/text.js';
import type { Sql } from '../../store/sql/pool.js';
import type { Cell, Sheet } from './sheets.js';

/** The columns that hold the application's ids. Skein's own all end in `skein_id`. */
const APP_ID = /^(?:id|reply_to|repost_of|\w+(?<!skein)_id)$/;

/** The sheet under `ids=text`. An id may then start like a formula, as any text may. */
export function withTextIds(sql: Sql, { header, batches }: Sheet): Sheet {
  const areIds = header.map((name) => APP_ID.test(name));
  const idIn = (cell: Cell, at: number) =>
    areIds[at] && cell !== null ? BigInt(cell as string) : undefined;

  async function* translated(): AsyncGenerator<Cell[][]> {
    for await (const rows of batches) {
      const ids = rows.flatMap((row) => row.flatMap((cell, at) => idIn(cell, at) ?? []));
      const texts = await readTexts(sql, ids);
      yield rows.map((row) =>
        row.map((cell, at) => {
          const id = idIn(cell, at);
          return id === undefined ? cell : textIn(texts, id);
        }),
      );
    }
  }
  return { header, holdsText: true, batches: translated() };
}
