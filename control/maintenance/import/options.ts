import { z } from 'zod';
import { ID_RULE, parseAppId, type IdSort } from '../../store/ids/text.js';
import { applicationKind, isApplicationKind } from '../../store/lists/kinds.js';
import {
  DATA_KINDS,
  isFollows,
  isIdList,
  isPairs,
  KIND_NAMES,
  nameOf,
} from '../export/data-kind.js';
import type { DataKind, PairKind } from '../export/data-kind.js';
import type { FileTexts } from './file-texts.js';
import { InputError, quote } from './input-error.js';
import { isEncoding } from './text/decode.js';
import { DIALECTS, isDatabase } from './text/dialect.js';

// A slip such as `--kind followers` must not quietly fill an id list of that name.
const NEAR_MISSES = [
  ...DATA_KINDS.map((kind) => nameOf(kind).replace(/s$/, '')),
  ...['followers', 'following', 'friends', 'statuses', 'tweets'],
];
const SEPARATOR_NAMES = new Map([
  ['tab', '\t'],
  ['\\t', '\t'],
  ['space', ' '],
  ['comma', ','],
  ['semicolon', ';'],
]);

export function parseKind(text: string): DataKind {
  const builtIn = DATA_KINDS.find((kind) => nameOf(kind) === text);
  if (builtIn) return builtIn;
  const cure = `for an id list of that name, use --kind list:${text}`;
  if (NEAR_MISSES.includes(text)) {
    throw new InputError(`kind ${text} is unclear: use one of ${KIND_NAMES}; ${cure}`);
  }
  const name = text.replace(/^list:/, '');
  if (isApplicationKind(name)) return applicationKind(name) as PairKind;
  throw new InputError(
    `kind ${quote(text)} is not ${KIND_NAMES} or a list's name (1 to 32 of a-z and _)`,
  );
}

const flag = z
  .stringbool({ truthy: ['true', 't', '1', ''], falsy: ['false', 'f', '0'] })
  .default(false)
  .meta({ type: 'boolean' });

export const importQuery = z.strictObject({
  kind: z
    .string()
    .default('follows')
    .describe(`Or ${KIND_NAMES.replace('follows, ', '')}, list:NAME.`),
  /** Header names or 1-based numbers, in the order of the kind's fields. */
  columns: z
    .string()
    .transform((text) => text.split(',').map((column) => column.trim()))
    .meta({ type: 'array', items: { type: 'string' } })
    .optional(),
  /** A header name, a 1-based number, or `none`. */
  time_column: z.string().min(1).optional(),
  date_order: z.enum(['dmy', 'mdy']).optional(),
  reverse: flag,
  mirror: flag,
  owner: z.string().optional(),
  /** Whether the first row names the columns, where the file does not show it. */
  header: z.enum(['yes', 'no']).optional(),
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
    .refine(isEncoding, 'unknown encoding; convert the file to UTF-8 with iconv')
    .optional(),
  skip_lines: z
    .string()
    .regex(/^\d{1,9}$/, 'expected a number')
    .default('0')
    .meta({ type: 'integer', minimum: 0, pattern: undefined, default: 0 }),
});

type Query = z.output<typeof importQuery>;

const optionsOf = ({ kind, separator, time_column, date_order, skip_lines, ...others }: Query) => ({
  ...others,
  header: others.header && others.header === 'yes',
  kind: parseKind(kind),
  separator: separator ?? (isDatabase(others.dialect) ? '\t' : undefined),
  timeColumn: time_column,
  dateOrder: date_order,
  skipLines: Number(skip_lines),
});

export type ImportOptions = ReturnType<typeof optionsOf> & {
  /** The setting. */
  ids: IdSort;
  /** Under `ids=text`, where the readers leave the texts. */
  texts?: FileTexts;
};

/** The number of `--owner`. */
export function ownerOf({ owner, ids, texts }: ImportOptions): bigint | undefined {
  if (owner === undefined) return undefined;
  const id = parseAppId(ids, owner);
  if (id === undefined) throw new InputError(`owner: expected ${ID_RULE[ids]}`);
  return texts?.add(owner) ?? id;
}

function refuseMisplaced({ kind, ...options }: ImportOptions): void {
  const misplaced = {
    owner: options.owner !== undefined && !isIdList(kind),
    mirror: options.mirror && !isFollows(kind),
    reverse: options.reverse && !isPairs(kind),
    'time-column': options.timeColumn !== undefined && kind === 'users',
  };
  const [type] = nameOf(kind).split(':');
  for (const [name, wrong] of Object.entries(misplaced)) {
    if (wrong) throw new InputError(`--${name} does not apply to an import of kind ${type}`);
  }
  if (kind === 'posts' && options.timeColumn === 'none') {
    throw new InputError('--time-column none does not apply to posts, which need their times');
  }
  if (kind === 'posts' && options.header === false) {
    throw new InputError('--header no does not apply to posts, which need one');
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
export function parseImportOptions(query: unknown, ids: IdSort = 'number'): ImportOptions {
  const options = { ...optionsOf(parseQuery(importQuery, query)), ids };
  ownerOf(options);
  refuseMisplaced(options);
  return options;
}
