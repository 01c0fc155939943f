import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { DiffLine } from '../maintenance/import/report.js';
import { splitLines } from '../maintenance/import/text/lines.js';
import type { TargetOptions } from './target.js';

/** 1 is any command's failure. */
const EXIT_DIFFERENT = 2;

/** A text id is in quotes where it could be read as two words, or as none. */
const asWord = (word: string | null): string =>
  word === null ? '-' : /[\s"]|^-$/.test(word) ? JSON.stringify(word) : word;

function asText(line: DiffLine): string {
  if (!('summary' in line)) {
    const words = Object.entries<(string | null)[]>(line).flat(2);
    return `${words.map(asWord).join(' ')}\n`;
  }
  const { kind, same, missing, extra, withheld } = line.summary;
  const skipped = withheld ? `, ${withheld} skipped for a suspended or erased user` : '';
  return `Compared ${kind}: ${same} the same, ${missing} missing, ${extra} extra${skipped}.\n`;
}

/** A piece of one JSON object, which is printed as it arrives. The missing pairs all come first. */
function asJson(line: DiffLine, last: DiffLine | undefined): string {
  const comma = last ? ',' : '';
  if ('missing' in line) return comma + JSON.stringify(line.missing);
  const toExtra = last && 'extra' in last ? undefined : '],"extra":[';
  if ('extra' in line) return (toExtra ?? comma) + JSON.stringify(line.extra);
  return `${toExtra ?? ''}],"summary":${JSON.stringify(line.summary)}}\n`;
}

/** Prints the reply of POST /admin/import/diff, and sets the exit status. */
export async function printDiff(reply: AsyncIterable<Buffer>, { json }: TargetOptions) {
  let last: DiffLine | undefined;
  function print(text: string): string {
    const line = JSON.parse(text) as DiffLine;
    if ('summary' in line && line.summary.missing + line.summary.extra > 0) {
      process.exitCode = EXIT_DIFFERENT;
    }
    const piece = json ? asJson(line, last) : asText(line);
    last = line;
    return piece;
  }
  async function* printed() {
    if (json) yield '{"missing":[';
    const text = Readable.from(reply, { objectMode: false }).setEncoding('utf8');
    for await (const { lines } of splitLines(text, 0, Infinity)) yield lines.map(print).join('');
  }
  await pipeline(printed, process.stdout, { end: false });
}
