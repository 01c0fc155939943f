import { Command } from 'commander';
import type { Findings } from '../maintenance/verify/run.js';
import { AdminClient } from './admin-client.js';
import { printResult, withTargetOptions, type TargetOptions } from './target.js';

export function verifyCommand(): Command {
  const command = new Command('verify')
    .description('compare the cache and the counts with SQL')
    .option('--repair', 'drop wrong values, correct wrong counts, and end what crosses a block');
  return withTargetOptions(command).action(verify);
}

async function verify(options: TargetOptions & { repair?: boolean }): Promise<void> {
  const admin = await AdminClient.connect(options);
  const found = await admin.runJob<Findings>('/admin/verify', { repair: options.repair });
  const wrong = found.wrongCounts + found.wrongValues + found.acrossBlocks;
  const lines = [
    ...found.examples,
    `Checked ${found.lists} lists and ${found.values} cached values: ${wrong} wrong, ${found.repaired} repaired.`,
  ];
  if (found.skipped > 0) lines.push(`${found.skipped} homes were not judged: resume the queue.`);
  if (wrong > found.repaired) {
    lines.push('Run again with --repair to mend them.');
    process.exitCode = 1;
  }
  printResult(options, found, lines.join('\n'));
}
