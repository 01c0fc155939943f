import { once } from 'node:events';
import type { Command } from 'commander';
import type { Running } from '../service.js';
import type { Settings } from '../base/settings/schema.js';
import { repeated } from './arguments.js';

export interface SettingsOptions {
  config?: string;
  set?: string[];
}

export const withSettingsOptions = (command: Command): Command =>
  command
    .option('--config <file>', 'the settings file')
    .option('--set <key=value>', 'override a setting (may be repeated)', repeated);

// npm passes on a Ctrl-C that the terminal has already delivered, so one key press arrives twice.
const ECHO_MS = 1000;

/** Aborts on the first of the signals. A later one ends the process without waiting. */
export function stopSignal(names: NodeJS.Signals[]): AbortSignal {
  const controller = new AbortController();
  let first: number | undefined;
  for (const name of names) {
    process.on(name, () => {
      first ??= Date.now();
      if (Date.now() - first > ECHO_MS) process.exit(1);
      controller.abort();
    });
  }
  return controller.signal;
}

/** Runs a process of the service until it is told to stop. */
export async function runInForeground(
  { config, set }: SettingsOptions,
  start: (settings: Settings) => Running | Promise<Running>,
): Promise<void> {
  const { loadSettings } = await import('../base/settings/load.js');
  const running = await start(loadSettings({ file: config, env: process.env, set }));
  const stopped = once(stopSignal(['SIGINT', 'SIGTERM']), 'abort');
  try {
    await Promise.race([stopped, running.starting?.then(() => stopped) ?? stopped]);
  } finally {
    await running.close();
  }
}
