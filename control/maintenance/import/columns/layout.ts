import { isFollows } from '../../export/data-kind.js';
import { InputError, quote } from '../input-error.js';
import type { ImportOptions } from '../options.js';
import type { Row } from '../text/lines.js';
import { filledWidth } from './header.js';
import { columnsNamed, foldName } from './names.js';
import type { Shape } from './shapes.js';

export interface Layout {
  /** Each field's column, from 0; -1 if the file lacks it. */
  columns: number[];
  timeColumn: number | undefined;
  /** An export's `list_order`, with which the rows keep their order whatever their times. */
  orderColumn: number | undefined;
  /** Gephi's `Type`, which says of each edge whether it goes both ways. */
  typeColumn: number | undefined;
}

const TIME =
  /^(?:(?:unix|epoch)?(?:time|timestamp)|ts|epoch|date|datetime|since|when|(?:date|time)?(?:created|added|inserted)(?:at|on|date|time)?|creation(?:date|time)|(?:follow(?:ed)?|blocked|muted|joined|subscribed|liked|reacted|favou?rited)(?:at|on|since|date|time))(?:utc|ms|s)?$/;

const foldedNames = (header: Row | undefined): string[] => header?.cells.map(foldName) ?? [];

function findColumn(wanted: string, header: Row | undefined): number {
  if (/^[1-9]\d{0,5}$/.test(wanted)) return Number(wanted) - 1;
  const names = foldedNames(header);
  const column = names.indexOf(foldName(wanted));
  if (column !== -1 && column === names.lastIndexOf(foldName(wanted))) return column;
  const fault = column === -1 ? 'no column is' : 'two columns are';
  const found = header ? `the header is ${quote(header.cells.join(','))}` : 'there is no header';
  throw new InputError(
    `${fault} named ${quote(wanted)} (${found}); columns also go by number, from 1`,
    header?.line,
  );
}

function fieldColumns(
  header: Row | undefined,
  first: Row | undefined,
  shape: Shape,
  options: ImportOptions,
): number[] {
  const usage = `--columns ${shape.fields.join(',').toUpperCase()}`;
  const given = options.columns;
  if (given) {
    if (given.length < shape.required || given.length > shape.fields.length) {
      throw new InputError(`expected ${usage}, each a header name or a number from 1`);
    }
    const mayLack = (field: number) => field > 0 && shape.fields.length > shape.required;
    return given.map((wanted, field) =>
      !wanted && mayLack(field) ? -1 : findColumn(wanted, header),
    );
  }
  const inOrder = shape.fields.slice(0, shape.unnamed).map((_, column) => {
    const isTime = column >= shape.required && options.timeColumn === String(column + 1);
    return isTime ? -1 : column;
  });
  if (!header) {
    const extra = first ? filledWidth(first.cells) - shape.fields.length : 0;
    if (shape.extraColumns || extra <= (options.timeColumn ? 1 : 0)) return inOrder;
    throw new InputError(`there is more than one column; choose with ${usage}`, first?.line);
  }
  const matched = shape.match(foldedNames(header));
  if (matched) return matched;
  // With one column there is no choice, and with a mirror no direction.
  const noChoice = filledWidth(header.cells) === shape.fields.length;
  if (noChoice && (shape.fields.length === 1 || options.mirror)) return inOrder;
  throw new InputError(
    `the header ${quote(header.cells.join(','))} does not make clear which column is which ` +
      `(${shape.fields.join(', ')}); pass ${usage} with names or numbers, ` +
      `or --skip-lines ${header.line} if it is a title`,
    header.line,
  );
}

function timeColumn(header: Row | undefined, taken: number[], given: string | undefined) {
  if (given) return given === 'none' ? undefined : findColumn(given, header);
  const named = columnsNamed(foldedNames(header), TIME);
  const free = named.filter((column) => !taken.includes(column));
  if (free.length <= 1) return free[0];
  const names = free.map((column) => quote(header?.cells[column] ?? '')).join(' and ');
  throw new InputError(
    `${names} could each be the time; pass --time-column with one of them, or none`,
    header?.line,
  );
}

/** Decides which column holds what, from the flags, else the header, else the usual order. */
export function planLayout(
  header: Row | undefined,
  first: Row | undefined,
  shape: Shape,
  options: ImportOptions,
): Layout {
  const columns = fieldColumns(header, first, shape, options);
  if (options.reverse) columns.reverse();
  const time = shape.timed ? timeColumn(header, columns, options.timeColumn) : undefined;
  const used = [...columns, time ?? -1].filter((column) => column >= 0);
  if (new Set(used).size < used.length) throw new InputError('one column is chosen for two fields');

  const [order] = columnsNamed(foldedNames(header), /^listorder$/);
  const [type] = columnsNamed(foldedNames(header), /^(?:edge)?type$/);
  return {
    columns,
    timeColumn: time,
    orderColumn: shape.timed && !options.timeColumn ? order : undefined,
    typeColumn: isFollows(options.kind) ? type : undefined,
  };
}

export function checkWidthByHeader({ cells, line }: Row, width: number): void {
  if (cells.length <= width || filledWidth(cells) <= width) return;
  const found = `found ${filledWidth(cells)} columns where the header has ${width}`;
  throw new InputError(`${found}; quote a value that holds the separator`, line);
}

/** With no header, uneven rows are an adjacency list, a stray separator or a lost cell. */
export function widthCheckByRow(first: Row, { fields, required, unnamed = fields.length }: Shape) {
  const fewest = fields.length > required ? 0 : filledWidth(first.cells);
  const most = Math.max(first.cells.length, unnamed);
  return ({ cells, line }: Row): void => {
    const tooWide = cells.length > most && filledWidth(cells) > most;
    if (!tooWide && cells.length >= fewest) return;
    const found = `found ${filledWidth(cells)} column${filledWidth(cells) === 1 ? '' : 's'}`;
    const cause = `${found} where the first row has ${tooWide ? most : fewest}`;
    throw new InputError(`${cause}; if rows are meant to differ, pass --columns`, line);
  };
}
