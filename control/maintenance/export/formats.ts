import type { FORMATS } from './data-kind.js';
import { ESCAPED_COLUMN, escapeFormula } from './formulas.js';
import { jsonLines, type Emit } from './long-read.js';
import type { Cell, Sheet } from './sheets.js';

type Format = (typeof FORMATS)[number];

/** Only what looks like an id, a time or a plain name goes bare. */
function csvCell(cell: Cell): string {
  const text = Array.isArray(cell) ? JSON.stringify(cell) : String(cell ?? '');
  return /^[\w:.-]*$/.test(text) ? text : `"${text.replaceAll('"', '""')}"`;
}

const csvLine = (cells: Cell[]): string => `${cells.map(csvCell).join()}\n`;

function escapedCsvLine(cells: Cell[]): string {
  const escaped = cells.map((cell) => (typeof cell === 'string' ? escapeFormula(cell) : cell));
  return csvLine([...escaped, escaped.some((cell, at) => cell !== cells[at]) ? 1 : 0]);
}

export async function writeSheet(sheet: Sheet, format: Format, emit: Emit): Promise<void> {
  const { header, holdsText, batches } = sheet;
  const objectOf = (row: Cell[]) => Object.fromEntries(header.map((name, at) => [name, row[at]]));
  const lineOf = holdsText ? escapedCsvLine : csvLine;
  if (format === 'csv') await emit(csvLine(holdsText ? [...header, ESCAPED_COLUMN] : header));
  for await (const rows of batches) {
    await emit(format === 'csv' ? rows.map(lineOf).join('') : jsonLines(rows.map(objectOf)));
  }
}
