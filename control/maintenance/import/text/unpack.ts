import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { InputError } from '../input-error.js';

/** Reads the file from its start, each time it is called. */
export type ByteSource = () => AsyncIterable<Buffer>;

const OTHER_FORMATS: [signature: RegExp, advice: string][] = [
  [/^504b0304/, 'a zip archive or a workbook; unpack it, or save the sheet as CSV'],
  [/^d0cf11e0/, 'an Excel workbook; save the sheet as CSV'],
  [/^425a683.314159/, 'compressed with bzip2; pipe it through bzcat'],
  [/^fd377a585a/, 'compressed with xz; pipe it through xzcat'],
  [/^28b52ffd/, 'compressed with zstd; pipe it through zstdcat'],
  [/^(?:fffe0000|0000feff)/, 'UTF-32; save it as UTF-8'],
  [/^50415231/, 'Parquet; export it as CSV'],
  [/^.{514}7573746172(?:00|2020)/, 'a tar archive; unpack it'],
];

export async function firstBytes(source: ByteSource): Promise<Buffer> {
  const chunks = [];
  let length = 0;
  for await (const chunk of source()) {
    chunks.push(chunk);
    length += chunk.length;
    if (length >= 512) break;
  }
  return Buffer.concat(chunks, Math.min(length, 512));
}

async function* gunzip(source: ByteSource): AsyncGenerator<Buffer> {
  try {
    // A failure destroys the last stream, so it surfaces in the loop.
    yield* pipeline(source(), createGunzip({ chunkSize: 65536 }), () => undefined);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (!code?.startsWith('Z_')) throw error;
    const fault = code === 'Z_BUF_ERROR' ? 'truncated' : 'damaged';
    throw new InputError(`the gzip data is ${fault} (${message})`);
  }
}

/** Undoes gzip, known by its content rather than by a name, and refuses other containers. */
export async function unpack(source: ByteSource): Promise<ByteSource> {
  const gzipped = (await firstBytes(source)).toString('hex').startsWith('1f8b');
  const plain = gzipped ? () => gunzip(source) : source;
  const start = (await firstBytes(plain)).toString('hex');
  const other = OTHER_FORMATS.find(([signature]) => signature.test(start));
  if (other) throw new InputError(`the file is ${other[1]}`);
  return plain;
}
