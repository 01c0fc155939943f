import iconv from 'iconv-lite';
import { InputError, quote } from '../input-error.js';
import { firstBytes, type ByteSource } from './unpack.js';

const BYTE_ORDER_MARKS: [hex: string, encoding: string][] = [
  ['fffe0000', 'utf-32le'],
  ['0000feff', 'utf-32be'],
  ['fffe', 'utf-16le'],
  ['feff', 'utf-16be'],
  ['efbbbf', 'utf-8'],
];

const LEGACY_ENCODING = 'windows-1252';

// Western names have an accent here and there; other scripts, misread, have nothing else.
const MISREAD =
  /[\u0080-\u2122]{3}|[a-z][\u0080-\u009f\u00a1-\u00a9\u00af-\u00b3\u00b5-\u00be]|Ã[\u0080-\u00bf]/;

/** Digits and separators in UTF-16 leave every other byte zero. */
function unmarkedUtf16(start: Buffer): string | undefined {
  const zeros = (parity: number) => start.filter((byte, i) => !byte && i % 2 === parity).length;
  if (zeros(1) > start.length / 4) return 'utf-16le';
  if (zeros(0) > start.length / 4) return 'utf-16be';
  return undefined;
}

/** Whether the non-ASCII bytes are mostly not UTF-8. A few broken ones are faults instead. */
async function isLegacy(source: ByteSource): Promise<boolean> {
  const decoder = iconv.getDecoder('utf-8');
  let good = 0;
  let bad = 0;
  for await (const chunk of source()) {
    for (const [character] of decoder.write(chunk).matchAll(/[\u0080-\uffff]/g)) {
      if (character === '\ufffd') bad++;
      else good++;
    }
    if (good + bad > 10_000) break;
  }
  if (decoder.end()) bad++;
  // Other 8-bit text forms valid sequences by chance, but seldom.
  return bad > good * 4;
}

/** A byte-order mark wins over `named`. Only a file with names in it is worth a closer look. */
export async function detectEncoding(
  source: ByteSource,
  named: string | undefined,
  holdsNames: boolean,
): Promise<string> {
  const start = await firstBytes(source);
  const marked = BYTE_ORDER_MARKS.find(([hex]) => start.toString('hex').startsWith(hex))?.[1];
  const known = marked ?? named ?? unmarkedUtf16(start);
  return known ?? (holdsNames && (await isLegacy(source)) ? LEGACY_ENCODING : 'utf-8');
}

/** Gives a function that refuses text which was evidently decoded wrongly. */
export function encodingCheck(encoding: string, named: string | undefined) {
  const guessed = named === undefined && encoding === LEGACY_ENCODING;
  return (text: string, line: number): void => {
    if (!text.includes('\ufffd') && !(guessed && MISREAD.test(text))) return;
    const cure = "pass --encoding with the file's encoding, such as windows-1251";
    throw new InputError(`${quote(text)} does not read as ${encoding}; ${cure}`, line);
  };
}

/** Gives text whose lines all end in LF. Bytes that do not decode become U+FFFD. */
export async function* decode(source: ByteSource, encoding: string): AsyncGenerator<string> {
  const decoder = iconv.getDecoder(encoding);
  let held = '';
  let length = 0;
  for await (const chunk of source()) {
    length += chunk.length;
    const text = held + decoder.write(chunk);
    // The LF of a CRLF may be in the next chunk.
    held = text.endsWith('\r') ? '\r' : '';
    yield text.slice(0, text.length - held.length).replace(/\r\n?/g, '\n');
  }
  // The decoder drops half a character silently, which would shorten the last id.
  const cut = /^utf-?16/i.test(encoding) && length % 2 === 1 ? '\ufffd' : '';
  yield (held && '\n') + (decoder.end() ?? '') + cut;
}
