// Exits 0 if node_modules holds what package-lock.json names, so that build.sh can skip `npm ci`.
import { existsSync, readFileSync } from 'node:fs';

const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'));

function isInstalled([folder, { version, optional, devOptional }]) {
  const manifest = `${folder}/package.json`;
  if (!existsSync(manifest)) return optional || devOptional;
  return readJson(manifest).version === version;
}

const dependencies = Object.entries(readJson('package-lock.json').packages).filter(
  ([folder]) => folder !== '',
);
process.exitCode = dependencies.every(isInstalled) ? 0 : 1;
