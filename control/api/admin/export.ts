import { Router, type Request } from 'express';
import { z } from 'zod';
import type { Engine } from '../../engine.js';
import { invalid } from '../../base/errors.js';
import { FORMATS, writeSheet } from '../../maintenance/export/formats.js';
import { fixMoment, withLongSession } from '../../maintenance/export/long-read.js';
import { sheetOf } from '../../maintenance/export/sheets.js';
import { writeSnapshot } from '../../maintenance/export/snapshot.js';
import { parseKind, parseQuery } from '../../maintenance/import/options.js';
import { queryOf, refusingBadInput } from './file-options.js';
import { JSON_LINES, sendStream } from './send-stream.js';

const TYPES = { csv: 'text/csv; charset=utf-8', jsonl: JSON_LINES };

const querySchema = z.strictObject({
  kind: z.string().optional(),
  format: z.enum(FORMATS).optional(),
});

function choiceOf(request: Request) {
  const given = parseQuery(querySchema, queryOf(request));
  const kind = given.kind === undefined ? undefined : parseKind(given.kind);
  if (!kind && given.format === 'csv') {
    throw invalid('A snapshot is always JSON Lines. For CSV, name a kind, such as follows.');
  }
  return { kind, format: given.format ?? (kind?.type === 'posts' ? 'jsonl' : 'csv') };
}

export function exportRoutes({ database: { site }, trust, log }: Engine): Router {
  return Router().get('/admin/export', async (request, response) => {
    const { kind, format } = await refusingBadInput(() => choiceOf(request));
    const type = kind ? TYPES[format] : 'application/octet-stream';
    await sendStream(response, type, log, async (emit) => {
      if (request.method === 'HEAD') return;
      // The site's place in the log, which a snapshot holds, must be of the log's own history.
      await trust.refresh();
      await withLongSession(site.server, async (sql) => {
        await fixMoment(sql);
        await (kind
          ? writeSheet(sheetOf(sql, kind), format, emit)
          : writeSnapshot(sql, site, emit));
      });
    });
  });
}
