import { Command, Option } from 'commander';
import { AdminClient, type Answer } from './admin-client.js';
import { printResult, withTargetOptions, type TargetOptions } from './target.js';

interface NginxConfigOptions extends TargetOptions {
  part?: string;
  prefix?: string;
  hello?: boolean;
  apply?: boolean;
}

export function nginxConfigCommand(): Command {
  const command = new Command('nginx-config')
    .description('print or apply the nginx directives for a running service')
    .addOption(
      new Option('--part <part>', 'the whole file, or a snippet for a block of your own').choices([
        'whole',
        'http',
        'server',
      ]),
    )
    .option('--prefix <path>', 'serve the API under this path (default: nginx.prefix)')
    .option('--hello', 'add /hello, which shows that the module is loaded')
    .addOption(
      new Option('--apply', 'test the directives, swap them in and reload nginx').conflicts([
        'part',
        'prefix',
        'hello',
      ]),
    );
  return withTargetOptions(command).action(async (options: NginxConfigOptions) => {
    const admin = await AdminClient.connect(options);
    if (options.apply) {
      const applied = await admin.json<Answer<'Applied'>>('POST', '/admin/nginx/apply');
      printResult(options, applied, `nginx has reloaded ${applied.files.join(' and ')}.`);
      return;
    }
    const query = { part: options.part, prefix: options.prefix, hello: options.hello };
    const config = await admin.text('GET', '/admin/nginx/config', { query });
    printResult(options, { config }, config.trimEnd());
  });
}
