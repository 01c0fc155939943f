import { invalid } from '../../base/errors.js';
import { parseId } from '../../store/lists/list.js';
import { text } from '../routing/params.js';
import { APP_ID, ID_PATTERN } from '../routing/shapes.js';

/** An id in a path, with a refusal of its own for what is no id. */
export const pathId = (refusal: () => Error) =>
  text
    .transform((given) => {
      const id = parseId(given);
      if (id === undefined) throw refusal();
      return id;
    })
    .meta({ pattern: ID_PATTERN });

export const userInPath = pathId(() =>
  invalid("The user's id in the path must be from 0 to 2^63-1."),
).meta({ pattern: ID_PATTERN, [APP_ID]: true });
