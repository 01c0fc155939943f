import { stringify } from 'lossless-json';
import { InputError, quote } from '../input-error.js';
import { jsonObjects, parseObject } from './json-objects.js';
import type { Row, Table } from './table.js';

const ROWS_AT_ONCE = 1000;

export const cellOf = (value: unknown): string =>
  typeof value === 'string' ? value : value === null ? '' : (stringify(value) ?? '');

/** Reads JSON objects as a table, whose header is the keys of the first objects. */
export async function openJsonTable(text: AsyncIterable<string>, skip: number): Promise<Table> {
  const objects = jsonObjects(text, skip);
  async function take() {
    const taken = [];
    while (taken.length < ROWS_AT_ONCE) {
      const next = await objects.next();
      if (next.done) break;
      taken.push({ line: next.value.line, object: parseObject(next.value) });
    }
    return taken;
  }
  const top = await take();
  const keys = [...new Set(top.flatMap(({ object }) => Object.keys(object)))];
  const rowsOf = (taken: typeof top): Row[] =>
    taken.map(({ line, object }) => {
      const late = Object.keys(object).find((key) => !keys.includes(key));
      if (late === undefined) return { line, cells: keys.map((key) => cellOf(object[key])) };
      throw new InputError(
        `the key ${quote(late)} is new here; give it in the first object too, if only as null`,
        line,
      );
    });
  async function* rest() {
    for (let taken; (taken = await take()).length > 0;) yield rowsOf(taken);
  }
  const head = top[0] ? [{ line: top[0].line, cells: keys }, ...rowsOf(top)] : [];
  return { separator: '', head, rest: rest() };
}
