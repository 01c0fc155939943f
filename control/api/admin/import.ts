import type { Request } from 'express';
import type { Logger } from 'pino';
import { z } from 'zod';
import type { Jobs } from '../../base/jobs/jobs.js';
import { invalid, messageOf, unavailable } from '../../base/errors.js';
import type { Settings } from '../../base/settings/schema.js';
import { nameOf } from '../../maintenance/export/data-kind.js';
import { diffFile } from '../../maintenance/import/diff.js';
import type { Importer } from '../../maintenance/import/importer.js';
import {
  importQuery,
  parseImportOptions,
  type ImportOptions,
} from '../../maintenance/import/options.js';
import { isSnapshot } from '../../maintenance/import/snapshot/read.js';
import { TempFile } from '../../base/jobs/temp-file.js';
import type { Replica } from '../../store/sites/replica.js';
import type { Database } from '../../store/sql/database.js';
import { written } from '../routing/answers.js';
import { text } from '../routing/params.js';
import { route } from '../routing/route.js';
import { queryOf, refusingBadInput } from './file-options.js';
import { startedJob } from './jobs.js';
import { JSON_LINES, sendStream } from './send-stream.js';

const LONGEST_NAME = 200;

function optionsOf(request: Request, { ids }: Settings): Promise<ImportOptions> {
  const { name: _name, ...query } = queryOf(request);
  if (request.is('multipart')) {
    throw invalid('Send the file as the body itself (curl -T FILE -X POST), not as a form.');
  }
  return refusingBadInput(() => parseImportOptions(query, ids));
}

/** An upload that breaks off throws, so a part of a file is never taken for the whole. */
async function receive(request: Request): Promise<TempFile> {
  let file: TempFile | undefined;
  try {
    file = TempFile.create();
    // The request must outlive a full disk, to carry the answer.
    for await (const chunk of request.iterator({ destroyOnReturn: false })) {
      await file.append(chunk as Buffer);
    }
    return file;
  } catch (error) {
    file?.close();
    if (request.readableAborted) throw invalid('The upload broke off.');
    throw unavailable(`Cannot keep the upload in TMPDIR: ${messageOf(error)}`, error);
  }
}

async function subjectOf(file: TempFile, { kind }: ImportOptions, name = 'an upload') {
  // The job will say why a file cannot be read.
  const restores = await isSnapshot(() => file.chunks()).catch(() => false);
  return `${restores ? 'a snapshot' : nameOf(kind)} from ${name.slice(0, LONGEST_NAME)}, ${file.size} bytes`;
}

type ImportParts = { settings: Settings; importer: Importer; jobs: Jobs; replica?: Replica };
type DiffParts = { settings: Settings; database: Database; log: Logger };

/** The body is the file, whatever its Content-Type. */
const upload = {
  params: {
    ...importQuery.shape,
    name: text.optional().describe("The file's name, for the list of jobs."),
  },
  body: { 'application/octet-stream': null },
};

export const importRoutes = [
  route('POST', '/admin/import', {
    summary: 'Load a file, or restore a snapshot',
    access: 'admin',
    ...upload,
    answer: startedJob,
    async handle({ params, request }, parts: ImportParts) {
      const options = await optionsOf(request, parts.settings);
      parts.replica?.checkWritable();
      const file = await receive(request);
      const subject = await subjectOf(file, options, params.name);
      return parts.jobs.start('import', subject, (control) =>
        parts.importer.run(file, options, control),
      );
    },
  }),
  route('POST', '/admin/import/diff', {
    summary: "List a file's missing and extra pairs, and write nothing",
    access: 'admin',
    ...upload,
    answer: written({ 200: { content: { [JSON_LINES]: z.string() } } }),
    async handle({ request, response }, { settings, database, log }: DiffParts) {
      const stored = { mysql: database.site.server, reactions: settings.reactions.kinds };
      const options = await optionsOf(request, settings);
      const file = await receive(request);
      await sendStream(response, JSON_LINES, log, (emit) =>
        refusingBadInput(() => diffFile(() => file.chunks(), options, stored, emit)),
      ).finally(() => file.close());
    },
  }),
];
