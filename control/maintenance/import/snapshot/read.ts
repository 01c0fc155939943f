// Reads the format that docs/internals/formats.md defines.
import { createHash } from 'node:crypto';
import { z } from 'zod';
import { SNAPSHOT_FORMAT } from '../../export/snapshot.js';
import type { Column } from '../../export/tables.js';
import type { IdSort } from '../../../store/ids/text.js';
import { RENAMED_COLUMNS } from '../../../store/sql/migrations/012-reactions-and-notifications.js';
import { SCHEMA_VERSION } from '../../../store/sql/migrations/migrate.js';
import { InputError, quote } from '../input-error.js';
import { decodeFile, withLf } from '../text/decode.js';
import { splitLines } from '../text/lines.js';
import { firstBytes, unpack, type ByteSource } from '../text/unpack.js';

type SnapshotRow = (string | null)[];

/** Some rows of a table. */
export interface Piece {
  /** The version that wrote it. Its columns are named as they are now. */
  schema: number;
  table: string;
  columns: Column[];
  rows: SnapshotRow[];
}

/** A hub's largest payload, with every byte escaped. */
const LONGEST_LINE = 48 << 20;
/** A piece is one statement and one transaction. With the largest row on top, it fits a max_allowed_packet of 16 MB. */
const PIECE_CHARACTERS = 300_000;
const VALUE = { integer: /^-?\d{1,20}$/, bytes: /^[^\u0100-\uffff]*$/, text: /^/ };

const headerSchema = z.object({
  skein_snapshot: z.int().min(1),
  schema: z.int().min(1),
  ids: z.string().default('number'),
});
const sectionSchema = z.object({
  table: z.string(),
  columns: z.array(z.object({ name: z.string(), type: z.enum(['integer', 'text', 'bytes']) })),
});
const trailerSchema = z.object({
  end: z.literal(true),
  rows: z.record(z.string(), z.int()),
  sha256: z.string(),
});

const damaged = (cause: string, line: number) =>
  new InputError(`the snapshot is damaged or truncated: ${cause}`, line);

/** Without the zeros of UTF-16. */
const startOf = async (file: ByteSource): Promise<string> =>
  (await firstBytes(await unpack(file))).toString('latin1').replaceAll('\0', '');

export async function isSnapshot(file: ByteSource): Promise<boolean> {
  // Past any byte-order mark.
  return /^[\x80-\xff]{0,3}\{\s*"skein_snapshot"/.test(await startOf(file));
}

/** For a file that is no table either: its fault as one would mislead. */
export async function refuseEditedSnapshot(file: ByteSource): Promise<void> {
  if (/"skein_snapshot"\s*:/.test(await startOf(file))) {
    throw damaged('it no longer starts as skein export wrote it', 1);
  }
}

function parseLine(text: string, line: number): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw damaged('the line is not JSON', line);
  }
}

/** Gives the schema's version. */
function checkHeader(value: unknown, sort: IdSort): number {
  const { data } = headerSchema.safeParse(value);
  if (!data) throw damaged('the header names no format and schema', 1);
  if (data.skein_snapshot <= SNAPSHOT_FORMAT && data.schema <= SCHEMA_VERSION) {
    if (data.ids === sort) return data.schema;
    throw new InputError(
      `the snapshot was made with the setting ids as ${quote(data.ids)}, and here it is ${quote(sort)}. ` +
        'Restore it into a new database with the same setting. To change the sort, export each kind there and import the files',
    );
  }
  throw new InputError(
    `the snapshot is from a newer Skein (format ${data.skein_snapshot}, schema ${data.schema}; ` +
      `this one has format ${SNAPSHOT_FORMAT}, schema ${SCHEMA_VERSION}). Upgrade Skein`,
  );
}

function renamed({ table, columns }: z.infer<typeof sectionSchema>): Column[] {
  const renames = RENAMED_COLUMNS.filter((rename) => rename.table === table);
  return columns.map(({ name, type }) => ({
    name: renames.find(({ from }) => from === name)?.to ?? name,
    type,
  }));
}

const fits = (row: unknown[], columns: Column[]): row is SnapshotRow =>
  row.length === columns.length &&
  columns.every(({ type }, at) => {
    const value = row[at];
    return value === null || (typeof value === 'string' && VALUE[type].test(value));
  });

function checkTrailer(value: unknown, counts: Map<string, number>, digest: string, line: number) {
  const trailer = trailerSchema.safeParse(value).data;
  if (!trailer) throw damaged('the line is no row, table or trailer', line);
  for (const table of [...Object.keys(trailer.rows), ...counts.keys()]) {
    const [found, promised] = [counts.get(table) ?? 0, trailer.rows[table] ?? 0];
    if (found === promised) continue;
    throw damaged(`${JSON.stringify(table)} has ${found} rows instead of ${promised}`, line);
  }
  if (digest !== trailer.sha256)
    throw damaged('its content does not match its SHA-256 digest', line);
}

/** The pieces can be trusted only once the last has been read without an error. `digest` takes in every line. */
export async function* readSnapshot(
  file: ByteSource,
  sort: IdSort,
  digest = createHash('sha256'),
): AsyncGenerator<Piece> {
  const { verbatim } = await decodeFile(file);
  const counts = new Map<string, number>();
  let piece: Piece | undefined;
  let [characters, ended, schema] = [0, false, 0];
  for await (const { first, lines } of splitLines(withLf(verbatim()), 0, LONGEST_LINE)) {
    for (const [index, text] of lines.entries()) {
      const line = first + index;
      if (ended && text.trim() === '') continue;
      if (ended) throw damaged('it goes on after its trailer', line);
      const value = parseLine(text, line);
      if (piece && (!Array.isArray(value) || characters >= PIECE_CHARACTERS)) {
        counts.set(piece.table, (counts.get(piece.table) ?? 0) + piece.rows.length);
        yield { ...piece, rows: piece.rows.splice(0) };
        characters = 0;
      }
      if (line === 1) {
        schema = checkHeader(value, sort);
      } else if (Array.isArray(value)) {
        if (piece && fits(value, piece.columns)) piece.rows.push(value);
        else throw damaged("the row does not fit its table's columns", line);
      } else {
        const section = sectionSchema.safeParse(value).data;
        piece = section && { schema, table: section.table, columns: renamed(section), rows: [] };
        ended = !section;
        if (ended) checkTrailer(value, counts, digest.copy().digest('hex'), line);
      }
      characters += text.length;
      digest.update(`${text}\n`);
    }
  }
  if (!ended) throw new InputError('the snapshot is truncated: it has no trailer');
}
