import { LONGEST_NAME, parseScreenName, SCREEN_NAME_RULE } from '../../users/names.js';
import { InputError, quote } from '../input-error.js';
import type { ImportOptions } from '../options.js';
import { LEGACY_ENCODING } from '../text/decode.js';
import { parseId } from '../text/ids.js';
import type { Records } from './records.js';

export interface UserRow {
  line: number;
  id: bigint;
  screenName: string;
  name: string | null;
}

// Western names have an accent here and there; other scripts, misread, have nothing else.
const MISREAD =
  /[\u0080-\u2122]{3}|[a-z][\u0080-\u009f\u00a1-\u00a9\u00af-\u00b3\u00b5-\u00be]|Ã[\u0080-\u00bf]/;

export async function* readUsers(
  { layout, reading, batches }: Records,
  options: ImportOptions,
): AsyncGenerator<UserRow[]> {
  const [idColumn = 0, screenNameColumn = 1, nameColumn = -1] = layout.columns;
  const guessed = options.encoding === undefined && reading.encoding === LEGACY_ENCODING;
  for await (const rows of batches) {
    yield rows.map(({ cells, line }) => {
      const id = parseId(cells[idColumn], 'id', line);
      const handle = cells[screenNameColumn]?.replace(/^@/, '') ?? '';
      const name = cells[nameColumn] ?? '';
      for (const text of [handle, name]) {
        if (text.includes('\ufffd') || (guessed && MISREAD.test(text))) {
          const cure = "pass --encoding with the file's encoding, such as windows-1251";
          throw new InputError(
            `${quote(text)} does not read as ${reading.encoding}; ${cure}`,
            line,
          );
        }
      }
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
