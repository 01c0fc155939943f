import { Command } from 'commander';
import { runInForeground, withSettingsOptions, type SettingsOptions } from './foreground.js';

export function workerCommand(): Command {
  const command = new Command('worker').description(
    "run fan-out and the notifier, and store the broker's posts, in a process that takes no requests",
  );
  return withSettingsOptions(command).action(async (options: SettingsOptions) => {
    await runInForeground(options, (await import('../service.js')).startWorker);
  });
}
