import { readFileSync } from 'node:fs';
import {
  getNodeValue,
  parseTree,
  printParseErrorCode,
  type Node,
  type ParseError,
} from 'jsonc-parser';
import { isSection, SettingsError } from './keys.js';

/** One value for one dotted key, and where the user gave it. */
export interface Assignment {
  key: string;
  value: unknown;
  origin: string;
}

/** Reads a JSON file, with comments allowed, whose keys are nested, dotted or both. */
export function readSettingsFile(file: string): Assignment[] {
  const text = readText(file);
  const lineAt = (offset: number) => `${file}:${text.slice(0, offset).split(/\r\n?|\n/).length}`;
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  if (errors[0]) {
    const cause = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, ' $&');
    throw new SettingsError([`${lineAt(errors[0].offset)}: not JSON: ${cause.toLowerCase()}`]);
  }
  if (root?.type !== 'object') throw new SettingsError([`${file}: expected a JSON object`]);

  const assignments = new Map<string, Assignment>();
  for (const [key, node] of members(root, '')) {
    const origin = lineAt(node.offset);
    const earlier = assignments.get(key);
    if (earlier) throw new SettingsError([`${origin}: ${key} is also set at ${earlier.origin}`]);
    assignments.set(key, { key, value: getNodeValue(node), origin });
  }
  return [...assignments.values()];
}

function* members(object: Node, prefix: string): Generator<[string, Node]> {
  for (const property of object.children ?? []) {
    const [name, value] = property.children as [Node, Node];
    const key = prefix + String(name.value);
    if (value.type === 'object' && isSection(key)) yield* members(value, `${key}.`);
    else yield [key, value];
  }
}

function readText(file: string): string {
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    throw new SettingsError([`cannot read the settings in ${file}: ${(error as Error).message}`]);
  }
  try {
    // A guessed encoding would silently change a secret, so bad bytes are refused.
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch {
    throw new SettingsError([`${file}: neither UTF-8 nor UTF-16; save it as UTF-8`]);
  }
}

/** JSON starts with an ASCII character, so a zero byte tells UTF-16 even without a BOM. */
function encodingOf([first, second]: Buffer): string {
  if (first === 0xff || second === 0) return 'utf-16le';
  if (first === 0xfe || first === 0) return 'utf-16be';
  return 'utf-8';
}
