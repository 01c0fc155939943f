import type { Request } from 'express';
import type { Logger } from 'pino';
import { z } from 'zod';
import { invalid } from '../../base/errors.js';
import type { Settings } from '../../base/settings/schema.js';
import { FORMATS, KIND_NAMES } from '../../maintenance/export/data-kind.js';
import { writeSheet } from '../../maintenance/export/formats.js';
import { fixMoment, withLongSession } from '../../maintenance/export/long-read.js';
import { sheetOf } from '../../maintenance/export/sheets.js';
import { writeSnapshot } from '../../maintenance/export/snapshot.js';
import { withTextIds } from '../../maintenance/export/text-ids.js';
import { parseKind, parseQuery } from '../../maintenance/import/options.js';
import type { Trust } from '../../store/cache/trust.js';
import type { Database } from '../../store/sql/database.js';
import { written } from '../routing/answers.js';
import { route } from '../routing/route.js';
import { queryOf, refusingBadInput } from './file-options.js';
import { JSON_LINES, sendStream } from './send-stream.js';

const TYPES = { csv: 'text/csv; charset=utf-8', jsonl: JSON_LINES };

const querySchema = z.strictObject({
  kind: z.string().optional().describe(`${KIND_NAMES} or list:NAME. Else a snapshot.`),
  format: z.enum(FORMATS).optional().describe('With kind: jsonl for posts by default, else csv.'),
});

function choiceOf(request: Request) {
  const given = parseQuery(querySchema, queryOf(request));
  const kind = given.kind === undefined ? undefined : parseKind(given.kind);
  if (!kind && given.format === 'csv') {
    throw invalid('A snapshot is always JSON Lines. For CSV, name a kind, such as follows.');
  }
  return { kind, format: given.format ?? (kind === 'posts' ? 'jsonl' : 'csv') };
}

type Parts = { settings: Settings; database: Database; trust: Trust; log: Logger };

export const exportRoute = route('GET', '/admin/export', {
  summary: 'Stream a snapshot of everything, or one kind of data',
  access: 'admin',
  params: querySchema.shape,
  answer: written({
    200: {
      description: 'The data of one moment. After a failure part-way the connection is broken.',
      content: {
        'application/octet-stream': null,
        [JSON_LINES]: z.string(),
        'text/csv': z.string(),
      },
    },
  }),
  async handle({ request, response }, parts: Parts) {
    const { site } = parts.database;
    const { ids } = parts.settings;
    const { kind, format } = await refusingBadInput(() => choiceOf(request));
    const type = kind ? TYPES[format] : 'application/octet-stream';
    await sendStream(response, type, parts.log, async (emit) => {
      if (request.method === 'HEAD') return;
      // The site's place in the log, which a snapshot holds, must be of the log's own history.
      await parts.trust.refresh();
      await withLongSession(site.server, async (sql) => {
        await fixMoment(sql);
        if (!kind) return writeSnapshot(sql, site, ids, emit);
        const sheet = sheetOf(sql, kind);
        await writeSheet(ids === 'text' ? withTextIds(sql, sheet) : sheet, format, emit);
      });
    });
  },
});
