import { Router, type Request } from 'express';
import type { Engine } from '../../engine.js';
import { invalid, messageOf, unavailable } from '../../base/errors.js';
import { diffFile } from '../../maintenance/import/diff.js';
import { Importer } from '../../maintenance/import/importer.js';
import { parseImportOptions, type ImportOptions } from '../../maintenance/import/options.js';
import { TempFile } from '../../base/jobs/temp-file.js';
import { queryOf, refusingBadInput } from './file-options.js';
import { JSON_LINES, sendStream } from './send-stream.js';

function optionsOf(request: Request): Promise<ImportOptions> {
  if (request.is('multipart')) {
    throw invalid('Send the file as the body itself (curl -T FILE -X POST), not as a form.');
  }
  return refusingBadInput(() => parseImportOptions(queryOf(request)));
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

/** Mount it ahead of any body parser: the body is the file, whatever its Content-Type. */
export function importRoutes(engine: Engine): Router {
  const { settings, database, replica, settler, queue, jobs, trust, log } = engine;
  const importer = new Importer(settings, settler, queue, trust);
  return Router()
    .post('/admin/import', async (request, response) => {
      const options = await optionsOf(request);
      replica?.checkWritable();
      const file = await receive(request);
      const job = jobs.start('import', (control) => importer.run(file, options, control));
      response.status(202).json({ job });
    })
    .post('/admin/import/diff', async (request, response) => {
      const options = await optionsOf(request);
      const file = await receive(request);
      await sendStream(response, JSON_LINES, log, (emit) =>
        refusingBadInput(() => diffFile(() => file.chunks(), options, database.site.server, emit)),
      ).finally(() => file.close());
    });
}
