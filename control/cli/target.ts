import { Option, type Command } from 'commander';
import { urlOf } from '../base/settings/address.js';
import type { Settings } from '../base/settings/schema.js';
import { readInfo, stackPaths } from './stack/directory.js';

/** Which deployment a command is about, and how it prints. */
export interface TargetOptions {
  dir: string;
  config?: string;
  json?: boolean;
}

export const DEFAULT_DIR = '.skein';

/** Adds `--dir`, `--config` and `--json`. */
export function withTargetOptions(command: Command): Command {
  return command
    .addOption(
      new Option('--dir <directory>', 'the directory of a stack run by `skein up`')
        .default(DEFAULT_DIR)
        .conflicts('config'),
    )
    .option('--config <file>', 'the settings file of a service run by `skein serve`')
    .option('--json', 'print the result as JSON');
}

export function printResult(options: TargetOptions, result: unknown, text: string): void {
  console.log(options.json ? JSON.stringify(result) : text);
}

export async function targetSettings({ dir, config }: TargetOptions): Promise<Settings> {
  const { loadSettings } = await import('../base/settings/load.js');
  if (config !== undefined) return loadSettings({ file: config, env: process.env });
  runningStack(dir);
  return loadSettings({ file: stackPaths(dir).settings });
}

export async function targetAccess(options: TargetOptions) {
  if (options.config === undefined) return runningStack(options.dir);
  const { admin, secret } = await targetSettings(options);
  return { adminUrl: urlOf(admin), adminToken: admin.token, secret };
}

function runningStack(dir: string) {
  const paths = stackPaths(dir);
  const info = readInfo(paths);
  if (info) return info;
  throw new Error(
    `no stack is running in ${paths.root}. Start one with \`skein up\` (\`npm start\`), ` +
      'or name another with --dir or --config',
  );
}
