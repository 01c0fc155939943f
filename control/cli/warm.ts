import { Command, InvalidArgumentError } from 'commander';
import { AdminClient } from './admin-client.js';
import { id, integerFrom } from './arguments.js';
import { printResult, withTargetOptions, type TargetOptions } from './target.js';

interface ListName {
  kind: string;
  owner_id: string;
}

const DEFAULT_TOP = 100;

export function warmCommand(): Command {
  const command = new Command('warm')
    .description('load lists into the cache ahead of their readers')
    .argument('[lists...]', 'lists as KIND:OWNER_ID, such as followers:42', addList)
    .option(
      '--top <count>',
      `the longest lists (default: ${DEFAULT_TOP}, when none is named)`,
      integerFrom(1, 100_000),
    );
  return withTargetOptions(command).action(warm);
}

function addList(text: string, earlier: ListName[] = []): ListName[] {
  const [, kind, owner] = /^(.+):(.*)$/.exec(text) ?? [];
  if (kind === undefined || owner === undefined) {
    throw new InvalidArgumentError('Expected KIND:OWNER_ID, such as followers:42.');
  }
  return [...earlier, { kind, owner_id: String(id(owner)) }];
}

async function warm(lists: ListName[], options: TargetOptions & { top?: number }): Promise<void> {
  if (lists.length > 0 && options.top) throw new Error('give either lists or --top, not both');
  const admin = await AdminClient.connect(options);
  const json = lists.length > 0 ? { lists } : { top: options.top ?? DEFAULT_TOP };
  const result = await admin.runJob<Record<string, number>>('/admin/cache/warm', { json });
  const figures = Object.entries(result).map(([name, count]) => `${name}: ${count}`);
  printResult(options, result, `Warmed. ${figures.join(', ')}`);
}
