import { InputError, quote } from '../input-error.js';

export type DateOrder = 'dmy' | 'mdy' | undefined;
type Day = [year: number, month: number, day: number];

const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');
const LATEST = Date.UTC(2200, 0) * 1000;
const UNIX = /^(\d{1,19})(?:\.(\d+))?$|^(\d{9,19}),(\d+)$/;
const CLOCK =
  /(?:T|,? +)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?([AP]M)? ?(?:Z|UTC|GMT)? ?(?:([+-])(\d\d):?(\d\d)?)?(?= \d{4}$|$)/i;
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +/i;

/** A spreadsheet's count of days, or 20240131. As Unix times they would land in 1970. */
export const DISGUISED_DATE = /^(?:[2-6]\d{4}(?:[.,]\d+)?|(?:19|20)\d\d[01]\d[0-3]\d)$/;

export const unclearTime = (text: string, line: number): InputError =>
  new InputError(
    `time ${quote(text)} is unclear: it could be a spreadsheet's day number, a date or a Unix time; ` +
      'write it like 2024-01-31T09:30Z',
    line,
  );

export class UnclearDateOrder extends InputError {}

export function orderShownBy(cell: string): DateOrder {
  const [, first, second] = /^\s*(\d\d?)[-/](\d\d?)[-/]\d{4}/.exec(cell) ?? [];
  return Number(first) > 12 ? 'dmy' : Number(second) > 12 ? 'mdy' : undefined;
}

/** Seconds, milliseconds, microseconds and nanoseconds are told apart by their size. */
function fromUnix(whole: string, fraction: string): number {
  const shift = whole.length <= 11 ? 6 : whole.length <= 14 ? 3 : whole.length <= 17 ? 0 : -3;
  return Number((whole + fraction.padEnd(6, '0')).slice(0, whole.length + shift));
}

function readNamedMonth(text: string): Day | undefined {
  const { year, month, day } =
    (
      /^(?<day>\d\d?)[ -](?<month>[a-z]{3,9})\.?[ -](?<year>\d{4})$/i.exec(text) ??
      /^(?<month>[a-z]{3,9})\.? +(?<day>\d\d?),? (?<year>\d{4})$/i.exec(text)
    )?.groups ?? {};
  if (!month) return undefined;
  return [Number(year), MONTHS.indexOf(month.slice(0, 3).toLowerCase()) + 1, Number(day)];
}

function readDay(text: string, order: DateOrder): Day | 'ambiguous' | undefined {
  const parts = /^(\d{1,4})([-/.])(\d\d?)\2(\d{1,4})$/.exec(text);
  if (!parts) return readNamedMonth(text.replace(WEEKDAY, ''));
  const [first, second, third] = [Number(parts[1]), Number(parts[3]), Number(parts[4])];
  if (parts[1]?.length === 4) return [first, second, third];
  if (parts[4]?.length !== 4) return undefined;
  // Nobody writes the month first with dots.
  const dayFirst = order ? order === 'dmy' : parts[2] === '.' || first > 12;
  if (dayFirst) return [third, second, first];
  return order || second > 12 || first === second ? [third, first, second] : 'ambiguous';
}

function startOfDay([year, month, day]: Day): number {
  const date = new Date(Date.UTC(year, month - 1, day));
  const real = date.getUTCFullYear() === year && date.getUTCMonth() === month - 1;
  return real ? date.getTime() * 1000 : NaN;
}

function sinceMidnightUtc(clock: RegExpExecArray): number {
  const part = (index: number) => Number(clock[index] ?? 0);
  const half = clock[5]?.toUpperCase();
  if (part(1) > (half ? 12 : 23) || part(2) > 59 || part(3) > 60 || part(7) > 14) return NaN;
  const hour = half ? (part(1) % 12) + (half === 'PM' ? 12 : 0) : part(1);
  const offset = (clock[6] === '-' ? -1 : 1) * (part(7) * 60 + part(8));
  const micros = Number((clock[4] ?? '').padEnd(6, '0').slice(0, 6));
  return ((hour * 60 + part(2) - offset) * 60 + part(3)) * 1e6 + micros;
}

function fromCalendar(cell: string, order: DateOrder, line: number): number {
  const clock = cell.length < 64 ? CLOCK.exec(cell) : null;
  const day = readDay(clock ? cell.replace(clock[0], '') : cell, order);
  if (day === 'ambiguous') {
    throw new UnclearDateOrder(
      `time ${quote(cell)} could be day/month or month/day; pass --date-order dmy or mdy`,
      line,
    );
  }
  return day ? startOfDay(day) + (clock ? sinceMidnightUtc(clock) : 0) : NaN;
}

/** Gives microseconds since 1970. A time with no zone is UTC, wherever the service runs. */
export function parseTime(cell: string | undefined, order: DateOrder, line: number): number {
  if (!cell) {
    throw new InputError('the time is missing; --time-column none orders by row instead', line);
  }
  const unix = UNIX.exec(cell);
  const micros = unix
    ? fromUnix(unix[1] ?? unix[3] ?? '', unix[2] ?? unix[4] ?? '')
    : fromCalendar(cell, order, line);
  if (micros >= 0 && micros < LATEST) return micros;
  const fault = Number.isNaN(micros)
    ? 'is not a Unix time or a valid date such as 2024-01-31T09:30:00Z'
    : 'is outside the years 1970 to 2199';
  throw new InputError(`time ${quote(cell)} ${fault}`, line);
}
