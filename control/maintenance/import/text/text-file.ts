import { ESCAPED_COLUMN } from '../../export/formulas.js';
import type { ImportOptions } from '../options.js';
import { decodeFile, withLf } from './decode.js';
import { isDatabase } from './dialect.js';
import { isJson } from './json-objects.js';
import { refuseNul, splitLines } from './lines.js';
import { refuseOtherText } from './other-text.js';
import type { ByteSource } from './unpack.js';

export type TextFile = Awaited<ReturnType<typeof openText>>;

const TOP_LENGTH = 8192;

async function topOf(text: AsyncIterable<string>): Promise<string> {
  let top = '';
  for await (const chunk of text) if ((top += chunk).length >= TOP_LENGTH) break;
  return top.slice(0, TOP_LENGTH);
}

export async function openText(file: ByteSource, options: ImportOptions) {
  const { encoding, verbatim } = await decodeFile(file, options.encoding);
  const text = () => withLf(verbatim());
  const top = await topOf(verbatim());
  if (options.skipLines === 0) refuseOtherText(top);

  const [firstLine = ''] = top.split('\n', 1);
  // A CSV export of a kind that holds text, with the line ends that Skein gave it.
  const isExport = firstLine.endsWith(`,${ESCAPED_COLUMN}`) && !firstLine.includes('\r');
  // Where a program ended the lines in LF, a CR or a NUL is part of somebody's text.
  const isVerbatim = isExport || (isDatabase(options.dialect) && !firstLine.endsWith('\r'));
  // Some programs put braces around a UUID.
  const startsWithId = options.ids === 'text' && /^\s*\{[\w-]+\}/.test(top);
  return {
    encoding,
    isJson: !startsWithId && (await isJson(text(), options.skipLines)),
    isExport,
    text,
    lines: (skip: number) =>
      isVerbatim ? splitLines(verbatim(), skip) : refuseNul(splitLines(text(), skip)),
  };
}
