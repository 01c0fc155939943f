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

const BYTE_ORDER_MARKS: Record<string, string> = { fffe: 'utf-16le', feff: 'utf-16be' };

const placeAfter = (file: string, text: string) => `${file}:${text.split(/\r\n?|\n/).length}`;

/** Reads a JSON file, with comments allowed, whose keys are nested, dotted or both. */
export function readSettingsFile(file: string): Assignment[] {
  const text = readText(file);
  const lineAt = (offset: number) => placeAfter(file, text.slice(0, offset));
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  if (errors[0]) {
    const cause = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, ' $&');
    const fault = text.includes('\0') ? 'it has NUL bytes; save it as UTF-8' : cause.toLowerCase();
    throw new SettingsError([`${lineAt(errors[0].offset)}: not JSON: ${fault}`]);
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
  const encoding = BYTE_ORDER_MARKS[bytes.toString('hex', 0, 2)] ?? 'utf-8';
  const decoder = new TextDecoder(encoding, { fatal: true });
  let text = '';
  try {
    // Byte by byte, so that a fault has a line.
    for (const byte of bytes) text += decoder.decode(Buffer.of(byte), { stream: true });
    return text + decoder.decode();
  } catch {
    throw new SettingsError([`${placeAfter(file, text)}: not valid ${encoding}; save it as UTF-8`]);
  }
}
