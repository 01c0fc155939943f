import { Command, Option } from 'commander';
import type { IdSort } from '../store/ids/text.js';
import { integerFrom } from './arguments.js';
import { printResult, targetSettings, withTargetOptions, type TargetOptions } from './target.js';

interface TokenOptions extends TargetOptions {
  user?: string;
  service?: boolean;
  ttl: number;
}

const DAY = 86_400;

export function tokenCommand(): Command {
  const command = new Command('token')
    .description('print a token for the public API')
    .addOption(new Option('--user <id>', 'act as this user').conflicts('service'))
    .option('--service', 'act as your application')
    .option('--ttl <seconds>', 'how long the token lasts', integerFrom(1, 3650 * DAY), DAY);
  return withTargetOptions(command).action(printToken);
}

async function subjectOf(user: string, sort: IdSort): Promise<string> {
  const { ID_RULE, parseAppId } = await import('../store/ids/text.js');
  const id = parseAppId(sort, user);
  if (id !== undefined) return sort === 'text' ? user : String(id);
  throw new Error(`--user ${JSON.stringify(user)} is invalid. Expected ${ID_RULE[sort]}.`);
}

async function printToken(options: TokenOptions): Promise<void> {
  const { user, service, ttl } = options;
  if (user === undefined && !service) throw new Error('give either --user ID or --service');
  const { secret, ids } = await targetSettings(options);
  const { signToken } = await import('../api/http/tokens.js');
  const token = await signToken(
    secret,
    user === undefined ? { service: true } : { user: await subjectOf(user, ids) },
    ttl,
  );
  printResult(options, { token }, token);
}
