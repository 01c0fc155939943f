import { InputError } from '../input-error.js';
import type { ImportOptions } from '../options.js';
import { decode, encodingOf, withLf } from '../text/decode.js';
import { isJson } from '../text/json-objects.js';
import { openJsonTable } from '../text/json-table.js';
import { splitLines } from '../text/lines.js';
import { openTable, type Row } from '../text/table.js';
import { unpack, type ByteSource } from '../text/unpack.js';
import { readBanner } from './banner.js';
import { filledWidth, findTop, isCommentRow } from './header.js';
import { planLayout, type Layout } from './layout.js';
import { shapeOf } from './shapes.js';

/** How the file was understood, for the summary. Columns count from 1. */
export interface Reading {
  encoding: string;
  /** Empty for JSON, whose keys stand in `header`. */
  separator: string;
  header: string[] | null;
  columns: Record<string, number>;
  mirrored: boolean;
}

export interface Records {
  reading: Reading;
  layout: Layout;
  /** The rows of data alone. Their cells are yet to be parsed. */
  batches: AsyncIterable<Row[]>;
}

function checkWidth({ cells, line }: Row, { minWidth, maxWidth }: Layout, header?: Row): void {
  const tooWide = cells.length > maxWidth && filledWidth(cells) > maxWidth;
  if (!tooWide && cells.length >= minWidth) return;
  const found = `found ${filledWidth(cells)} column${filledWidth(cells) === 1 ? '' : 's'}`;
  throw new InputError(
    header
      ? `${found} where the header has ${maxWidth}; quote a value that holds the separator`
      : `${found} where the first row has ${tooWide ? maxWidth : minWidth}; ` +
          'if rows are meant to differ, pass --columns',
    line,
  );
}

function dataFilter(layout: Layout, header: Row | undefined, idColumns: number[]) {
  // In a first column of free text, "#1 fan" is a value.
  const isValue = ({ cells }: Row) =>
    !idColumns.includes(0) &&
    cells.length === header?.cells.length &&
    idColumns.every((column) => /^\d+$/.test(cells[column] ?? ''));
  // Files joined end to end repeat their header.
  const isHeader = ({ cells }: Row) => header?.cells.every((name, i) => name === cells[i]);
  return (row: Row): boolean => {
    if ((isCommentRow(row) && !isValue(row)) || isHeader(row)) return false;
    checkWidth(row, layout, header);
    return true;
  };
}

/** Takes a file as far as rows of cells whose meaning is known. */
export async function openRecords(file: ByteSource, options: ImportOptions): Promise<Records> {
  const shape = shapeOf(options);
  const bytes = await unpack(file);
  const encoding = await encodingOf(bytes, options.encoding);
  const text = () => withLf(decode(bytes, encoding));
  const { skipLines } = options;
  const json = await isJson(text(), skipLines);
  const { separator, head, rest } = await (json
    ? openJsonTable(text(), skipLines)
    : openTable(splitLines(text(), skipLines), options.separator, shape.ids));
  if (head.length === 0) throw new InputError('the file is empty');

  const { symmetric, size } = readBanner(head);
  const { header, start } = size
    ? { header: undefined, start: head.indexOf(size.row) + 1 }
    : json
      ? { header: head[0], start: 1 }
      : findTop(head, separator, shape, options);
  const top = head.slice(start);
  const first = top.find((row) => !isCommentRow(row));
  const layout = planLayout(header, first, shape, options);
  const isData = dataFilter(layout, header, layout.columns.slice(0, shape.ids));

  async function* batches() {
    let count = 0;
    for (const source of [[top], rest]) {
      for await (const rows of source) {
        // Rows before an uneven one go first, so that the earliest fault is the one reported.
        const data: Row[] = [];
        try {
          for (const row of rows) if (json || isData(row)) data.push(row);
        } finally {
          yield data;
        }
        count += data.length;
      }
    }
    if (size && count !== size.entries) {
      const cause = `the size line promises ${size.entries} entries, but ${count} follow`;
      throw new InputError(cause, size.row.line);
    }
  }

  const columns: Record<string, number> = {};
  for (const [index, field] of shape.fields.entries()) {
    const column = layout.columns[index] ?? -1;
    if (column >= 0) columns[field] = column + 1;
  }
  if (layout.timeColumn !== undefined) columns.time = layout.timeColumn + 1;
  const mirrored = options.mirror || (symmetric && options.kind.type === 'follows');
  const reading = { encoding, separator, header: header?.cells ?? null, columns, mirrored };
  return { reading, layout, batches: batches() };
}
