import setPath from 'es-toolkit/compat/set';
import { urlOf } from './address.js';
import { readSettingsFile, type Assignment } from './file.js';
import {
  fromText,
  isSection,
  isSetting,
  keysUnder,
  SettingsError,
  similarKey,
  variableFor,
} from './keys.js';
import { providerProblems, settingsSchema, siteProblems, type Settings } from './schema.js';
import { readSecretFiles, refuseBothForms } from './secret-files.js';

export type { Assignment };

/** Where a user gives settings. Each overrides those before it. */
interface SettingsSources {
  file?: string;
  env?: NodeJS.ProcessEnv;
  /** `KEY=VALUE`, as given to `--set`. */
  set?: string[];
}

export const loadSettings = (sources: SettingsSources) => resolveSettings(readSources(sources));

export function readSources({ file, env = {}, set = [] }: SettingsSources): Assignment[] {
  return [
    file === undefined ? [] : readSettingsFile(file),
    Object.entries(env)
      .filter(([name]) => isSettingVariable(name))
      .map(([name, text]) => fromVariable(name, text ?? '')),
    set.map(fromFlag),
  ].flatMap(refuseBothForms);
}

/** Assignments for values that the program itself supplies, by dotted key. */
export const assign = (values: Record<string, unknown>, origin: string): Assignment[] =>
  Object.entries(values).map(([key, value]) => ({ key, value, origin }));

export const isSettingVariable = (name: string) =>
  name.startsWith('SKEIN_') && name !== 'SKEIN_NGINX' && !name.startsWith('SKEIN_TEST_');

/** Applies the assignments in order over the defaults, and reports every fault at once. */
export function resolveSettings(given: Assignment[]): Settings {
  const assignments = readSecretFiles(given);
  const known = new Map(assignments.filter(({ key }) => isSetting(key)).map((a) => [a.key, a]));
  const problems = assignments.filter(({ key }) => !isSetting(key)).map(describeUnknown);
  const nested = {};
  for (const { key, value } of known.values()) setPath(nested, key, value);
  const result = settingsSchema.safeParse(nested);
  for (const { path, message } of result.error?.issues ?? []) {
    const key = path.filter((step) => typeof step === 'string').join('.');
    const origin = known.get(key)?.origin;
    // The value is left out of the message: it may be a secret.
    if (origin) problems.push(`${origin}: ${key}: ${message}`);
    else if (!isSetting(key)) problems.push(`${key || 'settings'}: ${message}`);
    else problems.push(`${key} is required: put it in the settings file or ${variableFor(key)}`);
  }
  if (result.success) problems.push(...siteProblems(result.data));
  problems.push(...providerProblems((key) => known.get(key)?.value !== undefined));
  if (!result.success || problems.length > 0) throw new SettingsError(problems);
  return {
    ...result.data,
    publicUrl: result.data.publicUrl || urlOf(result.data.nginx) + result.data.nginx.prefix,
  };
}

function fromVariable(name: string, text: string): Assignment {
  const spelled = name.slice('SKEIN_'.length);
  const key = similarKey(spelled) ?? spelled.toLowerCase().replace('_', '.');
  return { key, value: fromText(key, text), origin: name };
}

function fromFlag(flag: string): Assignment {
  const equals = flag.indexOf('=');
  if (equals < 1) throw new SettingsError([`--set ${flag}: expected KEY=VALUE`]);
  const key = flag.slice(0, equals).trim();
  return { key, value: fromText(key, flag.slice(equals + 1)), origin: '--set' };
}

function describeUnknown({ key, origin }: Assignment): string {
  if (isSection(key)) return `${origin}: ${key} is a section, of ${keysUnder(key).join(', ')}`;
  const similar = similarKey(key);
  const candidates = similar ? [similar] : keysUnder(key.split('.')[0] ?? '');
  const hint = candidates.length > 0 ? ` (did you mean ${candidates.join(', ')}?)` : '';
  return `${origin}: unknown setting ${key}${hint}`;
}
