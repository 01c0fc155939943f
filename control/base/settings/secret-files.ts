import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Assignment } from './file.js';
import { SettingsError } from './keys.js';

/** Each may be given as `<key>File` instead, which names a file that holds it. */
const SECRETS = [
  'secret',
  'secondarySecret',
  'admin.token',
  'mysql.password',
  'replica.password',
  'broker.url',
];
/** The module reads these from the service's files, unless `nginx.<key>File` names others. */
const SHARED_WITH_NGINX = ['secret', 'secondarySecret'];
const MOST_BYTES = 4096;

const secretOfFileKey = (key: string) => SECRETS.find((secret) => key === `${secret}File`);

/** Within one source, neither form of a secret comes after the other, so both may not be given. */
export function refuseBothForms(source: Assignment[]): Assignment[] {
  for (const { key, origin } of source) {
    const rival = source.find((other) => other.key === secretOfFileKey(key));
    if (!rival) continue;
    throw new SettingsError([`${origin}: ${key}: ${rival.key} is also set (${rival.origin})`]);
  }
  return source;
}

/** Replaces the name of a secret's file by the secret. A file that is overridden is not read. */
export function readSecretFiles(assignments: Assignment[]): Assignment[] {
  const target = ({ key }: Assignment) => secretOfFileKey(key) ?? key;
  const winners = new Map(assignments.map((each) => [target(each), each]));
  return assignments.flatMap((assignment): Assignment | Assignment[] => {
    const key = secretOfFileKey(assignment.key);
    if (key === undefined) return assignment;
    if (winners.get(key) !== assignment) return [];
    const { value: file, origin } = assignment;
    try {
      if (typeof file !== 'string' || file === '') throw new Error('expected the name of a file');
      const secret = { key, value: readSecret(file), origin: file };
      const forNginx = { key: `nginx.${assignment.key}`, value: resolve(file), origin };
      const shared = SHARED_WITH_NGINX.includes(key) && !winners.has(forNginx.key);
      return shared ? [secret, forNginx] : secret;
    } catch (error) {
      throw new SettingsError([`${origin}: ${assignment.key}: ${(error as Error).message}`]);
    }
  });
}

/** The module may read the same file, so this takes it as the module does, or refuses it. */
function readSecret(file: string): string {
  const status = statSync(file);
  if (!status.isFile() || status.size > MOST_BYTES) {
    throw new Error(`${file} is not a file of at most ${MOST_BYTES} bytes`);
  }
  const text = readFileSync(file, 'utf8');
  if (/[\0\ufeff\ufffd]/.test(text)) {
    throw new Error(`save ${file} as UTF-8 text with no byte order mark`);
  }
  return text.replace(/\r?\n$/, '');
}
