import { open } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { Command, Option } from 'commander';
import { messageOf } from '../base/errors.js';
import {
  NOTHING_WRITTEN,
  RUN_AGAIN,
  type Progress,
  type Restored,
  type Summary,
} from '../maintenance/import/report.js';
import { DIALECTS } from '../maintenance/import/text/dialect.js';
import { AdminClient, type Job } from './admin-client.js';
import { printDiff } from './import-diff.js';
import { describeResult, progressPrinter } from './import-report.js';
import { printResult, withTargetOptions, type TargetOptions } from './target.js';

interface Flags extends TargetOptions {
  kind: string;
  columns?: string;
  timeColumn?: string;
  dateOrder?: string;
  reverse?: boolean;
  mirror?: boolean;
  owner?: string;
  separator?: string;
  dialect?: string;
  encoding?: string;
  skipLines?: string;
  diff?: boolean;
}

export function importCommand(): Command {
  const command = new Command('import')
    .description(
      'add follows, users, blocks, mutes, posts or an id list from a file, or restore a snapshot',
    )
    .argument('<file>', 'delimited text or JSON, plain or gzipped; - is standard input')
    .option(
      '--kind <kind>',
      "follows, users, blocks, mutes, posts, or an id list's name (also list:NAME)",
      'follows',
    )
    .option(
      '--columns <columns>',
      'header names or numbers from 1: SOURCE,TARGET or ID,SCREEN_NAME[,NAME] or OWNER,ID or ' +
        'AUTHOR,TEXT[,EXTERNAL_ID,DATA,REPLY_TO,REPOST_OF]',
    )
    .option('--time-column <column>', 'order by this column; `none` orders by row')
    .addOption(new Option('--date-order <order>', 'how to read 01/02/2024').choices(['dmy', 'mdy']))
    .option('--reverse', 'swap the two id columns')
    .option('--mirror', 'add each follow in both directions')
    .option('--owner <id>', 'the owner of an id list given as a single column')
    .option('--separator <text>', 'the separator, `tab` or `space` (default: detected)')
    .addOption(
      new Option('--dialect <dialect>', 'what wrote a tab-separated file').choices(DIALECTS),
    )
    .option('--encoding <name>', 'such as windows-1252 (default: by byte-order mark, else UTF-8)')
    .option('--skip-lines <count>', 'ignore this many lines at the top')
    .option(
      '--diff',
      'write nothing: print the missing and extra pairs, and exit 2 if there are any',
    );
  return withTargetOptions(command).action(runImport);
}

async function openInput(path: string): Promise<Readable> {
  if (path === '-') return process.stdin;
  const file = await open(path).catch((cause: unknown) => {
    const { code, message } = cause as NodeJS.ErrnoException;
    throw new Error(`cannot read ${path}: ${code === 'ENOENT' ? 'no such file' : message}`, {
      cause,
    });
  });
  if (!(await file.stat()).isDirectory()) return file.createReadStream();
  await file.close();
  throw new Error(`cannot read ${path}: it is a directory`);
}

async function runImport(path: string, flags: Flags): Promise<void> {
  const admin = await AdminClient.connect(flags);
  const body = await openInput(path);
  const query = {
    kind: flags.kind,
    columns: flags.columns,
    time_column: flags.timeColumn,
    date_order: flags.dateOrder,
    reverse: flags.reverse,
    mirror: flags.mirror,
    owner: flags.owner,
    separator: flags.separator,
    dialect: flags.dialect,
    encoding: flags.encoding,
    skip_lines: flags.skipLines,
  };
  if (flags.diff) {
    return admin.read('POST', '/admin/import/diff', { query, body }, (reply) =>
      printDiff(reply, flags),
    );
  }
  const { job } = await admin.json<{ job: Job<Summary | Restored, Progress> }>(
    'POST',
    '/admin/import',
    {
      query,
      body,
    },
  );
  const printer = progressPrinter();
  const summary = await admin
    .watchJob(job, printer.show)
    .catch((error: unknown) => {
      const message = messageOf(error);
      if (message.endsWith(NOTHING_WRITTEN) || message.endsWith(RUN_AGAIN)) throw error;
      // The service stopped, and the job with it.
      throw new Error(`${message.replace(/[.?]$/, '')}. ${RUN_AGAIN}`, { cause: error });
    })
    .finally(printer.clear);
  printResult(flags, summary, describeResult(summary));
}
