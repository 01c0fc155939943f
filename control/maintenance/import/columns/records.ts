import { InputError } from '../input-error.js';
import type { ImportOptions } from '../options.js';
import { csvRows, unescaper } from '../text/csv-rows.js';
import { databaseRows, isDatabase, isNull, isQuotedAsCsv } from '../text/dialect.js';
import { openJsonTable } from '../text/json-table.js';
import { openTable, tableOf, type Row, type Table } from '../text/table.js';
import { openText, type TextFile } from '../text/text-file.js';
import type { ByteSource } from '../text/unpack.js';
import { readBanner } from './banner.js';
import { filledWidth, findTop, isCommentRow } from './header.js';
import { hidingColumns, type Skipped } from './hidden.js';
import { planLayout, type Layout } from './layout.js';
import { unreadColumns, type Reading } from './reading.js';
import { foldName, type Shape } from './shape.js';
import { shapeOf } from './shapes.js';

export interface Records {
  reading: Reading;
  layout: Layout;
  /** Set if nothing but their order says what the columns are. */
  isBare: boolean;
  /** Complete once the batches have been read. */
  skipped: Skipped;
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

function readTable(file: TextFile, shape: Shape, options: ImportOptions): Promise<Table> {
  const { skipLines, dialect } = options;
  if (file.isJson) return openJsonTable(file.text(), skipLines);
  const lines = file.lines(skipLines);
  if (file.isExport) return tableOf(csvRows(lines, ','), ',');
  if (isDatabase(dialect)) return tableOf(databaseRows(lines, dialect), '\t');
  const isHeader = (cells: string[]) => shape.match(cells.map(foldName)) !== undefined;
  return openTable(lines, options.separator, shape.ids, isHeader);
}

/** `others` are columns that are read, though no field is in them. */
function describeColumns(
  layout: Layout,
  shape: Shape,
  header: Row | undefined,
  first: Row | undefined,
  others: number[],
) {
  const { timeColumn, typeColumn = -1, orderColumn } = layout;
  const isDirection = /^(?:(?:un)?directed|mutual)$/i.test(first?.cells[typeColumn] ?? '');
  const places: [string, number][] = [
    ...shape.fields.map((field, index): [string, number] => [field, layout.columns[index] ?? -1]),
    ['time', timeColumn ?? -1],
    ['direction', isDirection ? typeColumn : -1],
  ];
  const found = places.filter(([, column]) => column >= 0);
  const names = header?.cells ?? first?.cells.map((cell, column) => cell && String(column + 1));
  return {
    columns: Object.fromEntries(found.map(([field, column]) => [field, column + 1])),
    unread: unreadColumns(names ?? [], [...found.map(([, at]) => at), orderColumn, ...others]),
  };
}

/** Takes a file as far as rows of cells whose meaning is known. */
export async function openRecords(bytes: ByteSource, options: ImportOptions): Promise<Records> {
  const shape = shapeOf(options);
  const file = await openText(bytes, options);
  const { encoding, isJson: json } = file;
  const { separator, head, rest } = await readTable(file, shape, options);
  if (head.length === 0) throw new InputError('the file is empty');

  const { isGraph, symmetric, size } = readBanner(head);
  const { header, start } = size
    ? { header: undefined, start: head.indexOf(size.row) + 1 }
    : json
      ? { header: head[0], start: 1 }
      : findTop(head, separator, shape, options);
  const top = head.slice(start);
  const first = top.find((row) => !isCommentRow(row));
  const layout = planLayout(header, first, shape, options);
  const [plain, text] = [layout.columns.slice(0, shape.ids), layout.columns.slice(shape.ids)];
  const isData = dataFilter(layout, header, plain);
  const names = header?.cells ?? [];
  const hiding = hidingColumns(names, [...layout.columns, layout.timeColumn ?? -1], false);
  const skipped: Skipped = {};
  const isShown = ({ cells, line }: Row) => !hiding.skips((column) => cells[column], line, skipped);

  const escapes = unescaper(names);
  const mayBeDatabase = text.length > 0 && !json && !options.dialect && escapes.column === -1;
  if (mayBeDatabase && separator === '\t' && first) {
    await isQuotedAsCsv(file.lines((header ?? first).line - 1), { plain, text });
  }
  const cleaned = ({ line, cells }: Row): Row => ({
    line,
    cells: mayBeDatabase
      ? cells.map((cell, column) => (text.includes(column) && isNull(cell) ? '' : cell))
      : escapes.unescape(cells),
  });

  async function* batches() {
    let count = 0;
    for (const source of [[top], rest]) {
      for await (const rows of source) {
        // Rows before an uneven one go first, so that the earliest fault is the one reported.
        const data: Row[] = [];
        try {
          for (const row of rows) {
            if ((json || isData(row)) && isShown(row))
              data.push(text.length > 0 ? cleaned(row) : row);
          }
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

  const described = describeColumns(layout, shape, header, first, [
    ...hiding.columns,
    escapes.column,
  ]);
  const mirrored = options.mirror || (symmetric && options.kind.type === 'follows');
  const reading = { encoding, separator, header: header?.cells ?? null, ...described, mirrored };
  const isBare = !header && !options.columns && !isGraph;
  return { reading, layout, isBare, skipped, batches: batches() };
}
