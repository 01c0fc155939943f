import { textAsStored } from '../../../social/posts/post.js';
import { InputError } from '../input-error.js';

/** A user's text as it is stored, of at most `longest` characters. */
export function textOfCell(cell: string, field: string, longest: number, line: number): string {
  if (cell.length > longest && Array.from(cell).length > longest) {
    throw new InputError(`the ${field} is longer than ${longest} characters`, line);
  }
  return textAsStored(cell);
}
