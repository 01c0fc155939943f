import { LONGEST_NAME, parseScreenName, SCREEN_NAME_RULE } from '../../../social/users/names.js';
import { InputError, quote } from '../input-error.js';
import { idOfCell } from '../text/ids.js';
import type { Records } from '../columns/records.js';

export interface UserRow {
  line: number;
  id: bigint;
  screenName: string;
  name: string | null;
}

export async function* readUsers({ layout, skipped, batches }: Records): AsyncGenerator<UserRow[]> {
  const [idColumn = 0, screenNameColumn = 1, nameColumn = -1] = layout.columns;
  for await (const rows of batches) {
    yield rows.flatMap(({ cells, line }) => {
      const id = idOfCell(cells[idColumn], 'id', line);
      const handle = cells[screenNameColumn]?.replace(/^@/, '') ?? '';
      const name = cells[nameColumn] ?? '';
      if (!handle) {
        skipped.unnamed = (skipped.unnamed ?? 0) + 1;
        return [];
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
