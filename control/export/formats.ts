import type { Emit } from './long-read.js';
import type { Cell, Sheet } from './sheets.js';

export const FORMATS = ['csv', 'jsonl'] as const;

export type Format = (typeof FORMATS)[number];

/** Only what looks like an id, a time or a plain name goes bare. */
function csvCell(cell: Cell): string {
  const text = String(cell ?? '');
  return /^[\w:.-]*$/.test(text) ? text : `"${text.replaceAll('"', '""')}"`;
}

const csvLine = (cells: Cell[]): string => `${cells.map(csvCell).join()}\n`;

export async function writeSheet({ header, batches }: Sheet, format: Format, emit: Emit) {
  const jsonLine = (cells: Cell[]): string =>
    `${JSON.stringify(Object.fromEntries(header.map((name, at) => [name, cells[at]])))}\n`;
  if (format === 'csv') await emit(csvLine(header));
  for await (const rows of batches) {
    await emit(rows.map(format === 'csv' ? csvLine : jsonLine).join(''));
  }
}
