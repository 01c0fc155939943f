import { delimiter, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { sync as isexe } from 'isexe';

// Servers live in folders that an ordinary user's PATH leaves out.
const SERVER_FOLDERS = ['/usr/local/sbin', '/usr/sbin', '/usr/libexec'];

export const packageFile = (path: string) =>
  fileURLToPath(new URL(`../../../${path}`, import.meta.url));

export const isRoot = () => process.getuid?.() === 0;

export const isExecutable = (file: string) => isexe(file, { ignoreErrors: true });

/** The first of the names in the first folder that has any, so that PATH decides. */
export function findProgram(names: string[], debianPackage: string): string {
  const folders = [...(process.env.PATH ?? '').split(delimiter), ...SERVER_FOLDERS];
  const found = folders.flatMap((folder) => names.map((n) => join(folder, n))).find(isExecutable);
  if (found) return resolve(found);
  throw new Error(`cannot find ${names.join(' or ')}: install ${debianPackage}, or run ./build.sh`);
}

export function findNginx(): string {
  const named = process.env.SKEIN_NGINX;
  const file = named ? resolve(named) : packageFile('build/nginx/default/nginx');
  if (isExecutable(file)) return file;
  throw new Error(
    named
      ? `SKEIN_NGINX names ${file}, which is no program`
      : `nginx is not built: run ${packageFile('build.sh')}`,
  );
}
