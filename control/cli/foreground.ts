import { once } from 'node:events';
import type { Command } from 'commander';
import type { Running } from '../service.js';
import type { Settings } from '../base/settings/schema.js';
import { repeated } from './arguments.js';
import { stopSignal } from './stop-signal.js';

export interface SettingsOptions {
  config?: string;
  set?: string[];
}

export const withSettingsOptions = (command: Command): Command =>
  command
    .option('--config <file>', 'the settings file')
    .option('--set <key=value>', 'override a setting (may be repeated)', repeated);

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
