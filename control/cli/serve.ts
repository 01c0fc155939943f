import { Command } from 'commander';
import { runInForeground, withSettingsOptions, type SettingsOptions } from './foreground.js';

export function serveCommand(): Command {
  const command = new Command('serve').description(
    'run the control service alone, against your own MySQL and memcached',
  );
  return withSettingsOptions(command).action(async (options: SettingsOptions) => {
    await runInForeground(options, (await import('../service.js')).startService);
  });
}
