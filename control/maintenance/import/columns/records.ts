import { isFollows } from '../../export/data-kind.js';
import { InputError } from '../input-error.js';
import type { ImportOptions } from '../options.js';
import type { Skipped } from '../report.js';
import { csvRows } from '../text/csv-rows.js';
import { databaseRows, isDatabase, isNull, isQuotedAsCsv } from '../text/dialect.js';
import { jsonRows } from '../text/json-objects.js';
import type { Row } from '../text/lines.js';
import { openTable, tableOf, type Table } from '../text/table.js';
import { openText, type TextFile } from '../text/text-file.js';
import type { ByteSource } from '../text/unpack.js';
import { readBanner } from './banner.js';
import { findTop, isCommentRow } from './header.js';
import { hidingColumns, protectingColumns } from './hidden.js';
import { checkWidthByHeader, planLayout, widthCheckByRow, type Layout } from './layout.js';
import { foldName, repeatsHeader, unescaper, unreadColumns } from './names.js';
import { shapeOf, type Shape } from './shapes.js';

export type Records = Awaited<ReturnType<typeof openRecords>>;

function readTable(file: TextFile, shape: Shape, options: ImportOptions): Promise<Table> {
  const { skipLines, dialect } = options;
  if (file.isJson) return tableOf(jsonRows(file.text(), skipLines), '');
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

/**
 * Takes a file as far as `batches` of its rows of data, whose cells are yet to be parsed.
 * `skipped` is complete once they have been read.
 */
export async function openRecords(bytes: ByteSource, options: ImportOptions) {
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
  const plain = layout.columns.slice(0, shape.ids).filter((column) => column >= 0);
  const text = layout.columns.slice(shape.ids);
  const names = header?.cells ?? [];
  const hiding = hidingColumns(names, [...layout.columns, layout.timeColumn ?? -1], false);
  const chosen = layout.columns[shape.fields.indexOf('protected')] ?? -1;
  const protection = protectingColumns(
    options.kind === 'users' ? names : [],
    layout.columns,
    chosen,
  );
  const skipped: Skipped = {};
  const checkWidth = first && !options.columns ? widthCheckByRow(first, shape) : undefined;

  // In a first column of free text, "#1 fan" is a value.
  const isValue = ({ cells }: Row) =>
    !plain.includes(0) &&
    cells.length === names.length &&
    plain.every((column) => /^\d+$/.test(cells[column] ?? ''));
  function isData(row: Row): boolean {
    if (isCommentRow(row) && !isValue(row)) return false;
    if (header && repeatsHeader(row.cells, names)) return false;
    if (header) checkWidthByHeader(row, names.length);
    else checkWidth?.(row);
    return true;
  }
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

  const alsoRead = [...hiding.columns, ...protection.columns, escapes.column];
  const described = describeColumns(layout, shape, header, first, alsoRead);
  const [protectedIn] = protection.columns;
  if (protectedIn !== undefined) described.columns.protected ??= protectedIn + 1;
  const mirrored = options.mirror || (symmetric && isFollows(options.kind));
  const reading = { encoding, separator, header: header?.cells ?? null, ...described, mirrored };
  // Nothing but their order says what the columns are.
  const isBare = !header && !options.columns && !isGraph;
  return { reading, shape, layout, isBare, protection, skipped, batches: batches() };
}
