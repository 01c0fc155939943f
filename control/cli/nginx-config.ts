import { Command } from 'commander';
import { AdminClient } from './admin-client.js';
import { printResult, withTargetOptions, type TargetOptions } from './target.js';

export function nginxConfigCommand(): Command {
  const command = new Command('nginx-config').description(
    'print the nginx directives for a running service',
  );
  return withTargetOptions(command).action(async (options: TargetOptions) => {
    const admin = await AdminClient.connect(options);
    const config = await admin.text('GET', '/admin/nginx/config');
    printResult(options, { config }, config.trimEnd());
  });
}
