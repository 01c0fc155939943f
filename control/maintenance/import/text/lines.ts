import { InputError } from '../input-error.js';

export const MAX_ROW_LENGTH = 1 << 20;

export interface Lines {
  /** The number of the first line, from 1. */
  first: number;
  lines: string[];
}

export interface Row {
  line: number;
  /** Unquoted. A table of ids also trims them. */
  cells: string[];
  /** In JSON, the columns whose value is neither a string, a number nor null. */
  compound?: number[];
}

/** The last batch may be short. */
export async function* inBatches<T>(
  items: AsyncIterable<T> | Iterable<T>,
  size: number,
): AsyncGenerator<T[]> {
  const batch: T[] = [];
  for await (const item of items) if (batch.push(item) === size) yield batch.splice(0);
  if (batch.length > 0) yield batch;
}

/** Cuts text into batches of lines, leaving out the first `skip`. */
export async function* splitLines(
  text: AsyncIterable<string>,
  skip: number,
  longest = MAX_ROW_LENGTH,
): AsyncGenerator<Lines, void> {
  let next = 1;
  let rest = '';
  const batch = (lines: string[]): Lines => {
    const skipped = Math.max(0, skip + 1 - next);
    const first = next + skipped;
    next += lines.length;
    return { first, lines: skipped ? lines.slice(skipped) : lines };
  };
  try {
    for await (const chunk of text) {
      const lines = chunk.split('\n');
      lines[0] = rest + (lines[0] ?? '');
      if (lines[0].length > longest) {
        throw new InputError(`the line is longer than ${longest} characters`, next);
      }
      rest = lines.pop() ?? '';
      yield batch(lines);
    }
  } catch (error) {
    const unplaced = error instanceof InputError && error.line === undefined;
    throw unplaced ? new InputError(error.message, next) : error;
  }
  if (rest) yield batch([rest]);
}

export async function* refuseNul(source: AsyncIterable<Lines>): AsyncGenerator<Lines, void> {
  for await (const batch of source) {
    const index = batch.lines.findIndex((line) => line.includes('\0'));
    if (index !== -1) {
      const cause = 'there is a NUL byte: the file is not text, or is damaged';
      const cure = 'if it is UTF-16 with no byte-order mark, pass --encoding utf-16le or utf-16be';
      throw new InputError(`${cause}; ${cure}`, batch.first + index);
    }
    yield batch;
  }
}

/** Starts with a comment mark or Markdown's fence, and is no spreadsheet error value such as #N/A or ####. */
export function isComment(text: string): boolean {
  return (
    /^\s*(?:#|%|\/\/|```)/.test(text) &&
    !/^\s*#(?:N\/A|NV\b|[A-Z/0]+[!?]|#+\s*[,;|\t ]\s*(?:\d+|#+)\s*(?:$|[,;|\t]))/.test(text)
  );
}
