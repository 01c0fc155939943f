import { InputError } from '../input-error.js';
import { firstBytes, unpack, type ByteSource } from './unpack.js';

const BYTE_ORDER_MARKS: [hex: string, encoding: string][] = [
  ['fffe', 'utf-16le'],
  ['feff', 'utf-16be'],
  ['efbbbf', 'utf-8'],
];

export function isEncoding(name: string): boolean {
  try {
    return Boolean(new TextDecoder(name));
  } catch {
    return false;
  }
}

const isBadBytes = (error: unknown): boolean =>
  (error as NodeJS.ErrnoException).code === 'ERR_ENCODING_INVALID_ENCODED_DATA';

async function* strictText(bytes: AsyncIterable<Buffer>, encoding: string) {
  const decoder = new TextDecoder(encoding, { fatal: true });
  for await (const chunk of bytes) yield decoder.decode(chunk, { stream: true });
  yield decoder.decode();
}

/** Gives text whose lines all end in LF. */
export async function* withLf(text: AsyncIterable<string>): AsyncGenerator<string> {
  let afterCr = false;
  for await (const chunk of text) {
    if (!chunk) continue;
    // The LF of a CRLF may be in the next chunk.
    yield chunk.slice(afterCr && chunk.startsWith('\n') ? 1 : 0).replace(/\r\n?/g, '\n');
    afterCr = chunk.endsWith('\r');
  }
}

/** The decoder does not say where it failed, so the chunk at fault is given to it byte by byte. */
async function lineOfFault(source: ByteSource, encoding: string, goodChunks: number) {
  async function* pieces() {
    let count = 0;
    for await (const chunk of source()) {
      if (count++ < goodChunks) yield chunk;
      else for (const byte of chunk) yield Buffer.of(byte);
    }
  }
  let line = 1;
  try {
    for await (const text of withLf(strictText(pieces(), encoding))) {
      line += text.split('\n').length - 1;
    }
  } catch (error) {
    if (!isBadBytes(error)) throw error;
  }
  return line;
}

/** Refuses bytes that are not valid, naming their line. */
async function* decode(source: ByteSource, encoding: string): AsyncGenerator<string> {
  let goodChunks = 0;
  try {
    for await (const text of strictText(source(), encoding)) {
      goodChunks++;
      yield text;
    }
  } catch (error) {
    if (!isBadBytes(error)) throw error;
    throw new InputError(
      `the bytes are not valid ${encoding}; unless the file is damaged, ` +
        'pass --encoding with its encoding, such as windows-1252 or shift_jis',
      await lineOfFault(source, encoding, goodChunks),
    );
  }
}

/** Each call of `verbatim` reads the text from its start. A byte-order mark wins over `named`. */
export async function decodeFile(file: ByteSource, named = 'utf-8') {
  const bytes = await unpack(file);
  const start = (await firstBytes(bytes)).toString('hex');
  const encoding = BYTE_ORDER_MARKS.find(([hex]) => start.startsWith(hex))?.[1] ?? named;
  return { encoding, verbatim: () => decode(bytes, encoding) };
}
