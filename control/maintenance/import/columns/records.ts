import { isFollows } from '../../export/data-kind.js';
import { InputError } from '../input-error.js';
import type { ImportOptions } from '../options.js';
import type { Skipped } from '../report.js';
import { idReader } from '../text/app-ids.js';
import { csvRows } from '../text/csv-rows.js';
import { databaseRows, isDatabase, isNull, isQuotedAsCsv } from '../text/dialect.js';
import { jsonRows } from '../text/json-objects.js';
import type { Row } from '../text/lines.js';
import { guessSeparator } from '../text/separator.js';
import { HEAD_LINES, openTable, tableOf, type Table } from '../text/table.js';
import { openText, type TextFile } from '../text/text-file.js';
import { guessTextSeparator } from '../text/text-separator.js';
import type { ByteSource } from '../text/unpack.js';
import { readBanner } from './banner.js';
import { findTop, isCommentRow, namesColumns, topAsTold } from './header.js';
import { hidingColumns, protectingColumns } from './hidden.js';
import { checkWidthByHeader, planLayout, widthCheckByRow, type Layout } from './layout.js';
import { foldName, repeatsHeader, unescaper, unreadColumns } from './names.js';
import { shapeOf, type Shape } from './shapes.js';
import { TextTop } from './text-top.js';

export type Records = Awaited<ReturnType<typeof openRecords>>;

function readTable(file: TextFile, shape: Shape, options: ImportOptions): Promise<Table> {
  const { skipLines, dialect } = options;
  if (file.isJson) return tableOf(jsonRows(file.text(), skipLines), '');
  const lines = file.lines(skipLines);
  if (file.isExport) return tableOf(csvRows(lines, ','), ',');
  if (isDatabase(dialect)) return tableOf(databaseRows(lines, dialect), '\t');
  const areText = options.ids === 'text';
  const isHeader = (cells: string[]) => shape.match(cells.map(foldName)) !== undefined;
  const guess = (top: string[]) =>
    areText
      ? guessTextSeparator(top, shape.required, (cells) => namesColumns(cells, shape, options))
      : guessSeparator(top.slice(-HEAD_LINES), shape.ids, isHeader);
  const manner = { keepsQuoted: areText, hasComments: !areText || !dialect };
  return openTable(lines, options.separator, guess, manner);
}

/** As text, `true` or `{"$oid":"5f1d"}` would pass for an id. */
function refuseCompoundIds({ compound, line }: Row, { fields, ids }: Shape, { columns }: Layout) {
  const isWrong = (field: string, at: number) =>
    (at < ids || field === 'member') && compound?.includes(columns[at] ?? -1);
  const field = compound && fields.find(isWrong);
  if (field) throw new InputError(`the ${field} is neither a string nor a number`, line);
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
  const table = await readTable(file, shape, options);
  const { separator, head, rest } = table;
  if (head.length === 0) throw new InputError('the file is empty');

  const isExact = json || file.isExport || options.dialect !== undefined;
  const { isGraph, symmetric, size } = readBanner(head);
  const areText = options.ids === 'text';
  // The formats for graphs have their comments and no header, whatever the ids.
  const textTop = areText && !isGraph ? new TextTop(table, shape, options, isExact) : undefined;
  const hasMark = (row: Row) => !json && (textTop?.hasMark(row) ?? isCommentRow(row));
  const hasHeader = json || (areText && file.isExport) || options.header;
  const { header, start } = size
    ? { header: undefined, start: head.indexOf(size.row) + 1 }
    : hasHeader !== undefined
      ? topAsTold(head, hasHeader, hasMark)
      : (textTop?.find() ?? findTop(head, separator, shape, options));
  const top = head.slice(start);
  const first = top.find((row) => !hasMark(row));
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
    if (textTop?.isComment(row) ?? (isCommentRow(row) && !isValue(row))) return false;
    if (header && repeatsHeader(row.cells, names)) return false;
    textTop?.refuseLateHeader(row);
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

  const needsCleaning = text.length > 0 || (areText && escapes.column !== -1);

  async function* batches() {
    let count = 0;
    for (const source of [[top], rest]) {
      for await (const rows of source) {
        // Rows before an uneven one go first, so that the earliest fault is the one reported.
        const data: Row[] = [];
        try {
          for (const row of rows) {
            if (!(json || isData(row)) || !isShown(row)) continue;
            if (areText) refuseCompoundIds(row, shape, layout);
            data.push(needsCleaning ? cleaned(row) : row);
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
  const ids = idReader(options, { isExact: isExact || escapes.column !== -1, separator });
  return { reading, ids, shape, layout, isBare, protection, skipped, batches: batches() };
}
