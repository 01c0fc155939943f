import { CsvError, parse, type Parser } from 'csv-parse';
import { InputError } from '../input-error.js';
import { DIALECT_CURE } from './dialect.js';
import { isComment, MAX_ROW_LENGTH, type Lines } from './lines.js';
import { BLANKS, guessSeparator, splitPlain } from './separator.js';

export interface Row {
  line: number;
  /** Unquoted. A table of ids also trims them. */
  cells: string[];
}

export interface Table {
  separator: string;
  /** The top of the file, where titles and the header are, and the rows after it. */
  head: Row[];
  rest: AsyncIterable<Row[]>;
}

const HEAD_LINES = 1000;
const HEAD_CHARACTERS = 4 * MAX_ROW_LENGTH;

/** Reads rows with csv-parse from the first quote on; until then a split gives the same, faster. */
class RowReader {
  #parser: Parser | undefined;
  #rows: Row[] = [];
  #line = 0;

  constructor(private readonly separator: string) {}

  async read({ first, lines }: Lines): Promise<Row[]> {
    let index = 0;
    if (!this.#parser) {
      this.#line = first;
      for (const line of lines) {
        if (line.includes('"') && !isComment(line)) break;
        this.#add(splitPlain(line, this.separator), 1);
        index++;
      }
    }
    if (index < lines.length) {
      const parser = (this.#parser ??= this.#startParser());
      await this.#feed((done) => parser.write(`${lines.slice(index).join('\n')}\n`, done));
    }
    return this.#rows.splice(0);
  }

  async end(): Promise<Row[]> {
    const parser = this.#parser;
    if (parser) await this.#feed((done) => parser.end(done));
    return this.#rows.splice(0);
  }

  #add(cells: string[], lines: number): void {
    if (cells.some(Boolean)) {
      const whole = this.separator === BLANKS && cells.length > 2 ? rejoin(cells) : cells;
      this.#rows.push({ line: this.#line, cells: whole });
    }
    this.#line += lines;
  }

  #startParser(): Parser {
    const blanks = this.separator === BLANKS;
    const parser = parse({
      delimiter: blanks ? [' ', '\t'] : this.separator,
      record_delimiter: '\n',
      ltrim: !blanks,
      relax_quotes: true,
      relax_column_count: true,
      max_record_size: MAX_ROW_LENGTH,
      on_record: (record: string[]) => {
        let lines = 1;
        for (const cell of record) {
          if (!cell.includes('\n')) continue;
          // A stray quote has swallowed the rows up to the next one.
          if (cell.startsWith('"')) throw this.#unclosed();
          lines += cell.split('\n').length - 1;
        }
        // Blanks after a closing quote leave the quotes on the cell.
        const cells = record.map((cell) => cell.replace(/^"([^"]*)"\s+$/, '$1').trim());
        this.#add(blanks ? cells.filter(Boolean) : cells, lines);
        return null;
      },
    });
    // Errors arrive through the callbacks of write and end.
    return parser.on('error', () => undefined);
  }

  async #feed(send: (done: (error?: Error | null) => void) => void): Promise<void> {
    const error = await new Promise<Error | null | undefined>(send);
    if (!error) return;
    if (!(error instanceof CsvError)) throw error;
    if (['CSV_QUOTE_NOT_CLOSED', 'CSV_MAX_RECORD_SIZE'].includes(error.code))
      throw this.#unclosed();
    throw new InputError(`the row is not valid CSV (${error.code})`, this.#line);
  }

  #unclosed(): InputError {
    const cure = this.separator === '\t' ? `; if it is part of a value, ${DIALECT_CURE}` : '';
    return new InputError(`a quote opens here and is not closed properly${cure}`, this.#line);
  }
}

/** Where blanks separate cells, they also cut up "2024-01-31 09:30 +0100" and "# a remark". */
function rejoin(cells: string[]): string[] {
  const whole: string[] = [];
  for (const cell of cells) {
    const last = whole.at(-1) ?? '';
    if (cell === '#' && whole.length > 0 && !isComment(whole[0] ?? '')) break;
    const continues =
      (/^\d\d?:\d\d/.test(cell) && /^\d+[-/.]\d+[-/.]\d+$/.test(last)) ||
      (/^(?:[AP]M|UTC|GMT|[+-]\d\d:?\d\d)$/i.test(cell) && /\d:\d\d/.test(last));
    if (continues) whole[whole.length - 1] = `${last} ${cell}`;
    else whole.push(cell);
  }
  return whole;
}

async function readTop(source: AsyncIterator<Lines, void>): Promise<Lines> {
  const batches: Lines[] = [];
  let lines = 0;
  let characters = 0;
  while (lines < HEAD_LINES && characters < HEAD_CHARACTERS) {
    const { done, value } = await source.next();
    if (done) break;
    if (value.lines.length > 0) batches.push(value);
    for (const line of value.lines) {
      characters += line.length + 16;
      if (line.trim() && !isComment(line)) lines++;
    }
  }
  return { first: batches[0]?.first ?? 1, lines: batches.flatMap((batch) => batch.lines) };
}

/** Makes a table of rows that need no guess. */
export async function tableOf(rest: AsyncGenerator<Row[]>, separator: string): Promise<Table> {
  let head: Row[] = [];
  // The header and a row are enough.
  while (head.length < 2) {
    const next = await rest.next();
    if (next.done) break;
    head = head.concat(next.value);
  }
  return { separator, head, rest };
}

/** Finds the separator (given, on a `sep=` line, or guessed) and reads rows, skipping empty ones. */
export async function openTable(
  source: AsyncGenerator<Lines, void>,
  given: string | undefined,
  idsInRow: number,
  isHeader: (cells: string[]) => boolean,
): Promise<Table> {
  const top = await readTop(source);
  const declared = /^"?sep=(.)"?[\s,;]*$/i.exec(top.lines[0] ?? '')?.[1];
  if (declared) top.lines[0] = '';
  const separator =
    given ?? declared ?? guessSeparator(top.lines.slice(-HEAD_LINES), idsInRow, isHeader);
  const reader = new RowReader(separator);
  const head = await reader.read(top);

  const next = await source.next();
  // csv-parse holds the last row back until it knows that nothing follows.
  const more = await (next.done ? reader.end() : reader.read(next.value));
  async function* rest() {
    if (next.done) return;
    for await (const lines of source) yield await reader.read(lines);
    yield await reader.end();
  }
  return { separator, head: head.concat(more), rest: rest() };
}
