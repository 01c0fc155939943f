import { z } from 'zod';
import { settingsSchema } from './schema.js';

type JsonSchema = z.core.JSONSchema.JSONSchema;

/** A fault in the user's settings. The message names each one and where it was given. */
export class SettingsError extends Error {
  constructor(problems: string[]) {
    super(problems.join('\n'));
  }
}

function* leaves(schema: JsonSchema, path: string[]): Generator<[string, JsonSchema]> {
  if (!schema.properties) {
    yield [path.join('.'), schema];
    return;
  }
  for (const [name, child] of Object.entries(schema.properties)) {
    yield* leaves(child as JsonSchema, [...path, name]);
  }
}

const types = new Map(leaves(z.toJSONSchema(settingsSchema, { io: 'input' }), []));

/** Every setting by its dotted name, such as `cache.maxStaleSeconds`. */
export const settingKeys = [...types.keys()];

export const isSetting = (key: string) => types.has(key);

export const keysUnder = (section: string) =>
  settingKeys.filter((key) => key.startsWith(`${section}.`));

export const isSection = (key: string) => keysUnder(key).length > 0;

export const variableFor = (key: string) =>
  `SKEIN_${key.replace(/([a-z\d])([A-Z])/g, '$1_$2').replaceAll('.', '_')}`.toUpperCase();

const letters = (name: string) => name.toLowerCase().replace(/[^a-z\d]/g, '');

/** The setting that `name` spells but for letter case and separators. */
export const similarKey = (name: string) =>
  settingKeys.find((key) => letters(key) === letters(name));

/** Text from a variable or a flag as the setting's type; unchanged, to be refused, if it is not. */
export function fromText(key: string, text: string): unknown {
  const word = text.trim();
  switch (types.get(key)?.type) {
    case 'integer':
    case 'number':
      return /^-?\d+(\.\d+)?$/.test(word) ? Number(word) : text;
    case 'boolean':
      if (/^(true|yes|on|1)$/i.test(word)) return true;
      return /^(false|no|off|0)$/i.test(word) ? false : text;
    case 'array':
      return word.split(/\s*,\s*/).filter((item) => item !== '');
    default:
      return text;
  }
}
