import { LIKE } from '../../../base/settings/reactions.js';
import type { Records } from '../columns/records.js';
import { readRows } from '../columns/row-times.js';
import { InputError, quote } from '../input-error.js';
import type { ImportOptions } from '../options.js';
import { optionalIdOfCell } from '../text/ids.js';

/** It has at least one of its post's two ids. */
export interface ReactionRow {
  user: bigint;
  externalId?: bigint;
  skeinId?: bigint;
  name: string;
  /** In microseconds, or 0 if the file has no times. */
  time: number;
}

/** `names` is the setting reactions.kinds. */
export const readReactions = (
  records: Records,
  options: ImportOptions,
  names: readonly string[],
): AsyncGenerator<ReactionRow[]> =>
  readRows(records, options, (fields, { line }) => {
    const { ids } = records;
    const [reactor, external] = fields.map(ids.trim);
    const [kind = '', skein] = fields.slice(2).map((cell) => cell?.trim());
    const user = ids.required(reactor, 'user id', line);
    const externalId = ids.optional(external, 'external_id', line);
    const skeinId = optionalIdOfCell(skein, 'skein_id', line);
    if ((externalId ?? skeinId) === undefined) {
      throw new InputError('the post is missing: give its external_id or its skein_id', line);
    }
    const name = kind.toLowerCase() || LIKE;
    if (!names.includes(name)) {
      const cause = `kind ${quote(kind)} is not in the setting reactions.kinds`;
      const cure = 'add it there, or if the column is no kind, pass --columns USER,EXTERNAL_ID';
      throw new InputError(`${cause} (${names.join(', ')}); ${cure}`, line);
    }
    return { user, externalId, skeinId, name };
  });
