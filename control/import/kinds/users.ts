import { LONGEST_NAME, parseScreenName, SCREEN_NAME_RULE } from '../../users/names.js';
import { InputError, quote } from '../input-error.js';
import type { ImportOptions } from '../options.js';
import { encodingCheck } from '../text/decode.js';
import { idOfCell } from '../text/ids.js';
import type { Records } from './records.js';

export interface UserRow {
  line: number;
  id: bigint;
  screenName: string;
  name: string | null;
}

export async function* readUsers(
  { layout, reading, batches }: Records,
  options: ImportOptions,
): AsyncGenerator<UserRow[]> {
  const [idColumn = 0, screenNameColumn = 1, nameColumn = -1] = layout.columns;
  const checkEncoding = encodingCheck(reading.encoding, options.encoding);
  for await (const rows of batches) {
    yield rows.map(({ cells, line }) => {
      const id = idOfCell(cells[idColumn], 'id', line);
      const handle = cells[screenNameColumn]?.replace(/^@/, '') ?? '';
      const name = cells[nameColumn] ?? '';
      for (const text of [handle, name]) checkEncoding(text, line);
      const screenName = parseScreenName(handle);
      if (screenName === undefined) {
        throw new InputError(`screen name ${quote(handle)} is not ${SCREEN_NAME_RULE}`, line);
      }
      if (name.length > LONGEST_NAME && Array.from(name).length > LONGEST_NAME) {
        throw new InputError(`the name is longer than ${LONGEST_NAME} characters`, line);
      }
      return { line, id, screenName, name: name || null };
    });
  }
}
