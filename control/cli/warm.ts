import { Command, InvalidArgumentError } from 'commander';
import { CHANNEL_KINDS } from '../maintenance/warming/names.js';
import { AdminClient } from './admin-client.js';
import { integerFrom } from './arguments.js';
import { printResult, withTargetOptions, type TargetOptions } from './target.js';

type ListName = { kind: string } & ({ owner_id: string } | { channel: string });

interface WarmOptions extends TargetOptions {
  top?: number;
  depth?: number;
  rate?: number;
}

const positive = integerFrom(1, Number.MAX_SAFE_INTEGER);

/** A text id may have colons too, so a kind has one only if it starts with one of these two words. */
const KIND_AND_OWNER = /^((?:list|post-reactors):[^:]+|[^:]+):(.*)$/s;

export function warmCommand(): Command {
  const command = new Command('warm')
    .description('load lists into the cache ahead of their readers')
    .argument(
      '[lists...]',
      'lists as KIND:OWNER, such as followers:42 or channel-timeline:tag:alps',
      addList,
    )
    .option(
      '--top <count>',
      'the hottest lists (default: 1000, when none is named)',
      integerFrom(1, 100_000),
    )
    .option('--depth <ids>', 'ids to load of each (default: all if named, else 5000)', positive)
    .option('--rate <values>', 'cache values to load a second (default: 2000)', positive);
  return withTargetOptions(command).action(warm);
}

function addList(text: string, earlier: ListName[] = []): ListName[] {
  const ofChannel = CHANNEL_KINDS.find((kind) => text.startsWith(`${kind}:`));
  if (ofChannel)
    return [...earlier, { kind: ofChannel, channel: text.slice(ofChannel.length + 1) }];
  const [, kind, owner] = KIND_AND_OWNER.exec(text) ?? [];
  if (kind === undefined || owner === undefined) {
    throw new InvalidArgumentError('Expected KIND:OWNER_ID, such as followers:42.');
  }
  return [...earlier, { kind, owner_id: owner }];
}

async function warm(lists: ListName[], options: WarmOptions): Promise<void> {
  if (lists.length > 0 && options.top) throw new Error('give either lists or --top, not both');
  const admin = await AdminClient.connect(options);
  const { top, depth, rate } = options;
  const json = { ...(lists.length > 0 ? { lists } : { top }), depth, rate };
  const result = await admin.runJob<Record<string, number>>('/admin/cache/warm', json);
  const figures = Object.entries(result).map(([name, count]) => `${name}: ${count}`);
  printResult(options, result, `Warmed. ${figures.join(', ')}`);
}
