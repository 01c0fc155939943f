import { Command } from 'commander';
import { repeated } from './arguments.js';
import { stopSignal, whenAborted } from './stop-signal.js';

export function serveCommand(): Command {
  return new Command('serve')
    .description('run the control service alone, against your own MySQL and memcached')
    .option('--config <file>', 'the settings file')
    .option('--set <key=value>', 'override a setting (may be repeated)', repeated)
    .action(serve);
}

async function serve({ config, set }: { config?: string; set?: string[] }): Promise<void> {
  const { loadSettings } = await import('../settings/load.js');
  const settings = loadSettings({ file: config, env: process.env, set });
  const { startService } = await import('../service.js');
  const service = await startService(settings);
  await whenAborted(stopSignal(['SIGINT', 'SIGTERM']));
  await service.close();
}
