import { pipeline } from 'node:stream/promises';
import type { DiffLine, DiffSummary } from '../maintenance/import/report.js';
import type { TargetOptions } from './target.js';

/** 1 is any command's failure. */
const EXIT_DIFFERENT = 2;

type Side = 'missing' | 'extra';

interface Printer {
  start: string;
  pair(side: Side, ids: string[]): string;
  end(summary: DiffSummary): string;
}

const textPrinter = (): Printer => ({
  start: '',
  pair: (side, ids) => `${side} ${ids.join(' ')}\n`,
  end({ kind, same, missing, extra, withheld }) {
    const skipped = withheld ? `, ${withheld} skipped for a suspended or erased user` : '';
    return `Compared ${kind}: ${same} the same, ${missing} missing, ${extra} extra${skipped}.\n`;
  },
});

/** One JSON object, printed as it arrives. The missing pairs all come first. */
function jsonPrinter(): Printer {
  const toExtra = '],"extra":[';
  let last: Side | undefined;
  return {
    start: '{"missing":[',
    pair(side, ids) {
      const before = side === last ? ',' : side === 'extra' ? toExtra : '';
      last = side;
      return before + JSON.stringify(ids);
    },
    end: (summary) => `${last === 'extra' ? '' : toExtra}],"summary":${JSON.stringify(summary)}}\n`,
  };
}

/** Prints the reply of POST /admin/import/diff, and sets the exit status. */
export async function printDiff(reply: AsyncIterable<Buffer>, { json }: TargetOptions) {
  const printer = json ? jsonPrinter() : textPrinter();
  function print(line: DiffLine): string {
    if ('missing' in line) return printer.pair('missing', line.missing);
    if ('extra' in line) return printer.pair('extra', line.extra);
    if (line.summary.missing + line.summary.extra > 0) process.exitCode = EXIT_DIFFERENT;
    return printer.end(line.summary);
  }
  async function* printed() {
    yield printer.start;
    const decoder = new TextDecoder();
    let rest = '';
    for await (const chunk of reply) {
      const lines = (rest + decoder.decode(chunk, { stream: true })).split('\n');
      rest = lines.pop() ?? '';
      yield lines.map((line) => print(JSON.parse(line) as DiffLine)).join('');
    }
  }
  await pipeline(printed, process.stdout, { end: false });
}
