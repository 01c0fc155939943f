import { InputError } from '../input-error.js';
import { csvFeed } from './csv-rows.js';
import { DIALECT_CURE } from './dialect.js';
import { isComment, MAX_ROW_LENGTH, type Lines, type Row } from './lines.js';
import { BLANKS, splitPlain } from './separator.js';

export interface Table {
  separator: string;
  /** The top of the file, where titles and the header are, and the rows after it. */
  head: Row[];
  rest: AsyncIterable<Row[]>;
}

/** What differs when ids are text. */
interface Manner {
  /** Whether the blanks inside quotes belong to the cell. */
  keepsQuoted: boolean;
  hasComments: boolean;
}

export const HEAD_LINES = 1000;
const HEAD_CHARACTERS = 4 * MAX_ROW_LENGTH;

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

/** csv-parse, as lenient as a table of ids allows. */
function lenientFeed(
  first: number,
  separator: string,
  { keepsQuoted }: Manner,
  add: (cells: string[], line: number) => void,
) {
  const blanks = separator === BLANKS;
  const cure = separator === '\t' ? `; if it is part of a value, ${DIALECT_CURE}` : '';
  const unclosed = `a quote opens here and is not closed properly${cure}`;
  function onRecord(record: string[], line: number): void {
    // A stray quote has swallowed the rows up to the next one.
    if (record.some((cell) => cell.startsWith('"') && cell.includes('\n'))) {
      throw new InputError(unclosed, line);
    }
    // Blanks after a closing quote leave the quotes on the cell.
    const cells = keepsQuoted
      ? record
      : record.map((cell) => cell.replace(/^"([^"]*)"\s+$/, '$1').trim());
    add(blanks ? cells.filter(Boolean) : cells, line);
  }
  const delimiter = blanks ? [' ', '\t'] : separator;
  const options = { delimiter, ltrim: !blanks, rtrim: keepsQuoted && !blanks, relax_quotes: true };
  return csvFeed(first, options, onRecord, (code) =>
    /QUOTE_NOT_CLOSED|MAX_RECORD_SIZE/.test(code) ? unclosed : `the row is not valid CSV (${code})`,
  );
}

/** Reads rows with csv-parse from the first quote on; until then a split gives the same, faster. */
async function* rowsOf(top: Lines, rest: AsyncIterable<Lines>, separator: string, manner: Manner) {
  const rows: Row[] = [];
  function add(cells: string[], line: number): void {
    if (!cells.some(Boolean)) return;
    rows.push({ line, cells: separator === BLANKS && cells.length > 2 ? rejoin(cells) : cells });
  }
  let feed: ReturnType<typeof csvFeed> | undefined;
  for (const source of [[top], rest]) {
    for await (const { first, lines } of source) {
      for (const [index, text] of lines.entries()) {
        if (feed || (text.includes('"') && !(manner.hasComments && isComment(text)))) {
          await (feed ??= lenientFeed(first + index, separator, manner, add))(lines.slice(index));
          break;
        }
        add(splitPlain(text, separator), first + index);
      }
      yield rows.splice(0);
    }
  }
  await feed?.();
  yield rows;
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
  guess: (sample: string[]) => string,
  manner: Manner,
): Promise<Table> {
  const top = await readTop(source);
  const declared = /^"?sep=(.)"?[\s,;]*$/i.exec(top.lines[0] ?? '')?.[1];
  if (declared) top.lines[0] = '';
  const separator = given ?? declared ?? guess(top.lines);
  const rest = rowsOf(top, source, separator, manner);
  // csv-parse holds the top's last row back until it sees what follows.
  const head = [await rest.next(), await rest.next()].flatMap(({ value }) => value ?? []);
  return { separator, head, rest };
}
