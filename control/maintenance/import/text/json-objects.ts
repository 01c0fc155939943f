import { LosslessNumber, parse, stringify } from 'lossless-json';
import { messageOf } from '../../../base/errors.js';
import { InputError, quote } from '../input-error.js';
import { inBatches, MAX_ROW_LENGTH, type Row } from './lines.js';

const ROWS_AT_ONCE = 1000;

interface ObjectText {
  line: number;
  text: string;
}

/** Finds where the outermost objects end, in JSON Lines or in an array. It parses nothing. */
class ObjectCutter {
  private line = 1;
  private firstLine = 1;
  private depth = 0;
  private inString = false;
  private escaped = false;
  private inArray = false;
  private inComment = false;
  private held = '';

  constructor(private readonly skipLines: number) {}

  *cut(text: string): Generator<ObjectText> {
    let start = 0;
    for (let at = 0; at < text.length; at++) {
      const character = text[at] as string;
      if (character === '\n') {
        if (this.inString) throw new InputError('a JSON string is not closed', this.line);
        this.line++;
        this.inComment = false;
      } else if (this.inString) {
        this.inString = this.escaped || character !== '"';
        this.escaped = !this.escaped && character === '\\';
      } else if (this.depth === 0) {
        if (this.line > this.skipLines && !this.inComment && this.opens(text, at)) start = at;
      } else if (character === '"') {
        this.inString = true;
      } else if (character === '{') {
        this.depth++;
      } else if (character === '}' && --this.depth === 0) {
        yield { line: this.firstLine, text: this.held + text.slice(start, at + 1) };
        this.held = '';
      }
    }
    if (this.depth > 0) this.held += text.slice(start);
    if (this.held.length > MAX_ROW_LENGTH) {
      const cause = `the JSON object is not closed within ${MAX_ROW_LENGTH} characters`;
      throw new InputError(cause, this.firstLine);
    }
  }

  end(): void {
    if (this.depth > 0) throw new InputError('the JSON object is not closed', this.firstLine);
    if (this.inArray) throw new InputError('the JSON array is not closed', this.line);
  }

  /** Takes a character between objects, where comments and Markdown's fences may be. */
  private opens(text: string, at: number): boolean {
    const character = text[at] as string;
    if (character === '{') {
      this.depth = 1;
      this.firstLine = this.line;
    } else if (character === (this.inArray ? ']' : '[')) {
      this.inArray = !this.inArray;
    } else if ('#/`'.includes(character)) {
      this.inComment = true;
    } else if (!/[\s,]/.test(character)) {
      const found = text.slice(at).split('\n', 1).join();
      const cure = this.line === 1 ? '; --skip-lines passes over a title' : '';
      throw new InputError(`expected a JSON object, found ${quote(found)}${cure}`, this.line);
    }
    return this.depth > 0;
  }
}

export async function* jsonObjects(
  text: AsyncIterable<string>,
  skipLines: number,
): AsyncGenerator<ObjectText> {
  const cutter = new ObjectCutter(skipLines);
  for await (const chunk of text) yield* cutter.cut(chunk);
  cutter.end();
}

export function parseObject({ text, line }: ObjectText): Record<string, unknown> {
  try {
    return parse(text) as Record<string, unknown>;
  } catch (error) {
    const cause = error instanceof RangeError ? 'it is nested too deeply' : messageOf(error);
    const at = /at position (\d+)$/.exec(cause)?.[1];
    const found = at ? `, before ${quote(text.slice(Number(at)))}` : '';
    throw new InputError(`the object is not valid JSON: ${cause}${found}`, line);
  }
}

export const cellOf = (value: unknown): string =>
  typeof value === 'string' ? value : value === null ? '' : (stringify(value) ?? '');

const isCompound = (value: unknown): boolean =>
  value != null && typeof value !== 'string' && !(value instanceof LosslessNumber);

function rowOf(values: unknown[], line: number): Row {
  const row: Row = { line, cells: values.map(cellOf) };
  if (values.some(isCompound))
    row.compound = values.flatMap((one, at) => (isCompound(one) ? at : []));
  return row;
}

/** Reads JSON objects as a table, whose header is the keys of the first objects. */
export async function* jsonRows(text: AsyncIterable<string>, skip: number): AsyncGenerator<Row[]> {
  async function* parsed() {
    for await (const one of jsonObjects(text, skip)) yield [parseObject(one), one.line] as const;
  }
  let header: string[] | undefined;
  for await (const objects of inBatches(parsed(), ROWS_AT_ONCE)) {
    const keys = header ?? [...new Set(objects.flatMap(([object]) => Object.keys(object)))];
    if (!header) yield [{ line: objects[0]?.[1] ?? 1, cells: (header = keys) }];
    yield objects.map(([object, line]) => {
      const late = Object.keys(object).find((key) => !keys.includes(key));
      if (late === undefined)
        return rowOf(
          keys.map((key) => object[key]),
          line,
        );
      const cure = 'give it in the first object too, if only as null';
      throw new InputError(`the key ${quote(late)} is new here; ${cure}`, line);
    });
  }
}

export async function isJson(text: AsyncIterable<string>, skipLines: number): Promise<boolean> {
  let [top, toSkip] = ['', skipLines];
  for await (const chunk of text) {
    top += chunk;
    for (; toSkip > 0 && top.includes('\n'); toSkip--) top = top.slice(top.indexOf('\n') + 1);
    top = toSkip > 0 ? '' : top.trimStart();
    if (top.length > 200) break;
  }
  // JSON under a title is still JSON, and is refused as such.
  return /^(?:(?:#|\/\/|```).*\n\s*)*(?:\{|\[\s*[{\]]|.*\n\s*\[?\s*\{\s*")/.test(top);
}
