import { open } from 'node:fs/promises';
import { basename } from 'node:path';
import type { Readable } from 'node:stream';
import { Command, Option } from 'commander';
import { messageOf } from '../base/errors.js';
import { KIND_NAMES } from '../maintenance/export/data-kind.js';
import {
  NOTHING_WRITTEN,
  RUN_AGAIN,
  type Progress,
  type Result,
} from '../maintenance/import/report.js';
import { DIALECTS } from '../maintenance/import/text/dialect.js';
import { AdminClient, type Job } from './admin-client.js';
import { printDiff } from './import-diff.js';
import { describeResult, progressPrinter } from './import-report.js';
import { printResult, withTargetOptions, type TargetOptions } from './target.js';

type Flags = TargetOptions & Record<string, string | boolean | undefined>;

/** Each is sent as the query parameter of its name. */
const FILE_OPTIONS = [
  new Option('--kind <kind>', `${KIND_NAMES}, or an id list's name (also list:NAME)`).default(
    'follows',
  ),
  new Option(
    '--columns <columns>',
    'header names or numbers from 1: SOURCE,TARGET or OWNER,ID or ' +
      'ID,SCREEN_NAME[,NAME,PROTECTED,DATA] or USER,EXTERNAL_ID[,KIND,SKEIN_ID] or ' +
      'USER,CHANNEL[,CLOSED] or OWNER,NAME[,MEMBER,MODE,DESCRIPTION,NAMESAKE] or ' +
      'AUTHOR,TEXT[,EXTERNAL_ID,DATA,REPLY_TO,REPOST_OF,CHANNELS,CHANNELS_ONLY]',
  ),
  new Option('--time-column <column>', 'order by this column; `none` orders by row'),
  new Option('--date-order <order>', 'how to read 01/02/2024').choices(['dmy', 'mdy']),
  new Option('--reverse', 'swap the two id columns'),
  new Option('--mirror', 'add each follow in both directions'),
  new Option('--owner <id>', 'the owner of an id list given as a single column'),
  new Option(
    '--header <answer>',
    'whether the first row names the columns (default: detected)',
  ).choices(['yes', 'no']),
  new Option('--separator <text>', 'the separator, `tab` or `space` (default: detected)'),
  new Option('--dialect <dialect>', 'what wrote a tab-separated file').choices(DIALECTS),
  new Option('--encoding <name>', 'such as windows-1252 (default: by byte-order mark, else UTF-8)'),
  new Option('--skip-lines <count>', 'ignore this many lines at the top'),
];

export function importCommand(): Command {
  const command = new Command('import')
    .description(`add ${KIND_NAMES} or an id list from a file, or restore a snapshot`)
    .argument('<file>', 'delimited text or JSON, plain or gzipped; - is standard input');
  for (const option of FILE_OPTIONS) command.addOption(option);
  command.option(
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
  const query = Object.fromEntries(
    FILE_OPTIONS.map((option) => [option.name().replace('-', '_'), flags[option.attributeName()]]),
  );
  const upload = { query: { ...query, name: path === '-' ? undefined : basename(path) }, body };
  if (flags.diff) {
    return admin.read('POST', '/admin/import/diff', upload, (reply) => printDiff(reply, flags));
  }
  const { job } = await admin.json<{ job: Job<Result, Progress> }>('POST', '/admin/import', upload);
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
