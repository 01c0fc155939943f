import { Command, Option } from 'commander';
import { id, integerFrom } from './arguments.js';
import { printResult, targetAccess, withTargetOptions, type TargetOptions } from './target.js';

interface TokenOptions extends TargetOptions {
  user?: bigint;
  service?: boolean;
  ttl: number;
}

const DAY = 86_400;

export function tokenCommand(): Command {
  const command = new Command('token')
    .description('print a token for the public API')
    .addOption(new Option('--user <id>', 'act as this user').argParser(id).conflicts('service'))
    .option('--service', 'act as your application')
    .option('--ttl <seconds>', 'how long the token lasts', integerFrom(1, 3650 * DAY), DAY);
  return withTargetOptions(command).action(printToken);
}

async function printToken(options: TokenOptions): Promise<void> {
  const { user, service, ttl } = options;
  if (user === undefined && !service) throw new Error('give either --user ID or --service');
  const { secret } = await targetAccess(options);
  const { signToken } = await import('../api/http/tokens.js');
  const token = await signToken(
    secret,
    user === undefined ? { service: true } : { user: String(user) },
    ttl,
  );
  printResult(options, { token }, token);
}
