import { LONGEST_NAME, parseScreenName, SCREEN_NAME_RULE } from '../../../social/users/names.js';
import { LARGEST_PROFILE_DATA } from '../../../social/users/profile-writer.js';
import { InputError, quote } from '../input-error.js';
import { dataOfCell } from '../text/own-json.js';
import type { Records } from '../columns/records.js';

export interface UserRow {
  line: number;
  id: bigint;
  /** Absent only in a row that has protection or data to give. */
  screenName?: string;
  name: string | null;
  /** Absent if the row does not tell. */
  protected?: boolean;
  data?: string;
}

export async function* readUsers(records: Records): AsyncGenerator<UserRow[]> {
  const { ids, layout, protection, skipped, batches } = records;
  const [idColumn = 0, screenNameColumn = 1, nameColumn = -1, , dataColumn = -1] = layout.columns;
  for await (const rows of batches) {
    yield rows.flatMap(({ cells, line }) => {
      const id = ids.required(cells[idColumn], 'id', line);
      const handle = cells[screenNameColumn]?.replace(/^@/, '') ?? '';
      const name = cells[nameColumn] ?? '';
      const isProtected = protection.isProtected({ cells, line });
      const json = dataOfCell(cells[dataColumn]?.trim(), LARGEST_PROFILE_DATA, line);
      const data = json === 'null' ? undefined : json;
      if (!handle && !isProtected && data === undefined) {
        skipped.unnamed = (skipped.unnamed ?? 0) + 1;
        return [];
      }
      const screenName = handle ? parseScreenName(handle) : undefined;
      if (handle && screenName === undefined) {
        throw new InputError(`screen name ${quote(handle)} is not ${SCREEN_NAME_RULE}`, line);
      }
      if (name.length > LONGEST_NAME && Array.from(name).length > LONGEST_NAME) {
        throw new InputError(`the name is longer than ${LONGEST_NAME} characters`, line);
      }
      return { line, id, screenName, name: name || null, protected: isProtected, data };
    });
  }
}
