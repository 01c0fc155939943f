import { z } from 'zod';
import type { DataKind } from '../export/data-kind.js';
import { isApplicationKind } from '../../store/lists/kinds.js';
import { parseId } from '../../store/lists/list.js';
import { InputError, quote } from './input-error.js';
import { isEncoding } from './text/decode.js';
import { DIALECTS, isDatabase, type Dialect } from './text/dialect.js';

const BUILT_IN_KINDS = ['follows', 'users', 'blocks', 'mutes', 'posts'] as const;
// A slip such as `--kind followers` must not quietly fill an id list of that name.
const NEAR_MISSES = [
  'follow',
  'followers',
  'following',
  'friends',
  'user',
  'block',
  'mute',
  'post',
  'statuses',
  'tweets',
];
const SEPARATOR_NAMES = new Map([
  ['tab', '\t'],
  ['\\t', '\t'],
  ['space', ' '],
  ['comma', ','],
  ['semicolon', ';'],
]);

export function parseKind(text: string): DataKind {
  const type = BUILT_IN_KINDS.find((kind) => kind === text);
  if (type) return { type };
  const kinds = BUILT_IN_KINDS.join(', ');
  const cure = `for an id list of that name, use --kind list:${text}`;
  if (NEAR_MISSES.includes(text)) {
    throw new InputError(`kind ${text} is unclear: use one of ${kinds}; ${cure}`);
  }
  const name = text.replace(/^list:/, '');
  if (isApplicationKind(name)) return { type: 'list', name };
  throw new InputError(
    `kind ${quote(text)} is not ${kinds} or a list's name (1 to 32 of a-z and _)`,
  );
}

const flag = z
  .stringbool({ truthy: ['true', 't', '1', ''], falsy: ['false', 'f', '0'] })
  .default(false)
  .meta({ type: 'boolean' });

export const importQuery = z.strictObject({
  kind: z.string().default('follows').describe('Or users, blocks, mutes, posts, list:NAME.'),
  columns: z
    .string()
    .transform((text) => text.split(',').map((column) => column.trim()))
    .meta({ type: 'array', items: { type: 'string' } })
    .optional(),
  time_column: z.string().min(1).optional(),
  date_order: z.enum(['dmy', 'mdy']).optional(),
  reverse: flag,
  mirror: flag,
  owner: z
    .string()
    .meta({ pattern: '^[0-9]{1,19}$' })
    .refine((text) => parseId(text) !== undefined, {
      error: 'expected an id from 0 to 2^63-1',
    })
    .optional(),
  separator: z
    .string()
    .transform((text) => SEPARATOR_NAMES.get(text) ?? text)
    .refine((text) => /^[^\d"\r\n]{1,4}$/.test(text), {
      error: 'expected tab, space, or up to four characters that are not digits or quotes',
    })
    .optional(),
  dialect: z.enum(DIALECTS).optional(),
  encoding: z
    .string()
    .refine(isEncoding, { error: 'unknown encoding; convert the file to UTF-8 with iconv' })
    .optional(),
  skip_lines: z
    .string()
    .regex(/^\d{1,9}$/, { error: 'expected a number' })
    .default('0')
    .meta({ type: 'integer', minimum: 0, pattern: undefined, default: 0 }),
});

export interface ImportOptions {
  kind: DataKind;
  /** Header names or 1-based numbers, in the order of the kind's fields. */
  columns: string[] | undefined;
  /** A header name, a 1-based number, or `none`. */
  timeColumn: string | undefined;
  dateOrder: 'dmy' | 'mdy' | undefined;
  reverse: boolean;
  mirror: boolean;
  owner: bigint | undefined;
  separator: string | undefined;
  dialect: Dialect | undefined;
  encoding: string | undefined;
  skipLines: number;
}

function refuseMisplaced({ kind, ...options }: ImportOptions): void {
  const misplaced = {
    owner: options.owner !== undefined && kind.type !== 'list',
    mirror: options.mirror && kind.type !== 'follows',
    reverse: options.reverse && (kind.type === 'users' || kind.type === 'posts'),
    'time-column': options.timeColumn !== undefined && kind.type === 'users',
  };
  for (const [name, wrong] of Object.entries(misplaced)) {
    if (wrong) throw new InputError(`--${name} does not apply to an import of kind ${kind.type}`);
  }
  if (kind.type === 'posts' && options.timeColumn === 'none') {
    throw new InputError('--time-column none does not apply to posts, which need their times');
  }
  if (isDatabase(options.dialect) && options.separator !== '\t') {
    throw new InputError(`--dialect ${options.dialect} is tab-separated: leave out --separator`);
  }
  if (options.reverse && options.owner !== undefined) {
    throw new InputError('--reverse swaps two columns, but with --owner only one is read');
  }
}

/** An unknown option is refused, never ignored. */
export function parseQuery<T>(schema: z.ZodType<T>, query: unknown): T {
  const parsed = schema.safeParse(query);
  if (!parsed.success) {
    const causes = parsed.error.issues.map(({ path, message }) => [...path, message].join(': '));
    throw new InputError(causes.join('; '));
  }
  return parsed.data;
}

/** Checks the query of POST /admin/import. */
export function parseImportOptions(query: unknown): ImportOptions {
  const given = parseQuery(importQuery, query);
  const options = {
    kind: parseKind(given.kind),
    columns: given.columns,
    timeColumn: given.time_column,
    dateOrder: given.date_order,
    reverse: given.reverse,
    mirror: given.mirror,
    owner: given.owner === undefined ? undefined : BigInt(given.owner),
    separator: given.separator ?? (isDatabase(given.dialect) ? '\t' : undefined),
    dialect: given.dialect,
    encoding: given.encoding,
    skipLines: Number(given.skip_lines),
  };
  refuseMisplaced(options);
  return options;
}
