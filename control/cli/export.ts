import { pipeline } from 'node:stream/promises';
import { Command, Option } from 'commander';
import { FORMATS, KIND_NAMES } from '../maintenance/export/data-kind.js';
import { AdminClient } from './admin-client.js';
import { saveFile } from './save-file.js';
import { printResult, withTargetOptions, type TargetOptions } from './target.js';

interface Flags extends TargetOptions {
  kind?: string;
  format?: string;
}

export function exportCommand(): Command {
  const command = new Command('export')
    .description('write a snapshot of everything, or one kind of data as CSV or JSON Lines')
    .argument('[file]', 'gzipped if its name ends in .gz; - is standard output', '-')
    .option('--kind <kind>', `${KIND_NAMES} or list:NAME`)
    .addOption(
      new Option(
        '--format <format>',
        "for --kind (default: by the file's name, else jsonl for posts and csv for the rest)",
      ).choices(FORMATS),
    );
  return withTargetOptions(command).action(runExport);
}

function formatByName(path: string): string | undefined {
  if (/\.csv(?:\.gz)?$/i.test(path)) return 'csv';
  return /\.(?:jsonl|ndjson)(?:\.gz)?$/i.test(path) ? 'jsonl' : undefined;
}

async function runExport(path: string, flags: Flags): Promise<void> {
  const admin = await AdminClient.connect(flags);
  const query = { kind: flags.kind, format: flags.format ?? formatByName(path) };
  await admin.read('GET', '/admin/export', { query }, async (body) => {
    if (path === '-') return pipeline(body, process.stdout, { end: false });
    const bytes = await saveFile(path, body);
    if (bytes === undefined) return;
    const kind = flags.kind ?? 'snapshot';
    const text = `Wrote ${path}: ${kind}, ${bytes.toLocaleString('en-US')} bytes.`;
    printResult(flags, { kind, file: path, bytes }, text);
  });
}
