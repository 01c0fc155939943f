import type { Logger } from 'pino';
import { ApiError, invalid, messageOf } from '../../base/errors.js';
import { isPrefix, PREFIX_RULE } from '../../base/settings/gateway.js';
import type { Settings } from '../../base/settings/schema.js';
import { requestIdOf } from '../http/request-id.js';
import { applyNginxConfig } from '../nginx/apply.js';
import { PARTS, renderNginxPart } from '../nginx/render.js';
import { json, plainText } from '../routing/answers.js';
import { choice, flag, text } from '../routing/params.js';
import { route } from '../routing/route.js';
import { Applied } from './shapes.js';

/** Each waits for the one before, since they swap the same files. */
let lastApply: Promise<unknown> = Promise.resolve();

export const nginxRoutes = [
  route('GET', '/admin/nginx/config', {
    summary: 'The nginx configuration',
    access: 'admin',
    params: {
      part: choice(PARTS).prefault('whole'),
      prefix: text.refine(isPrefix, `must be ${PREFIX_RULE}`).optional(),
      hello: flag.prefault(false).describe('Adds /hello, which shows that the module is loaded.'),
    },
    answer: plainText,
    handle({ params }, { settings }: { settings: Settings }) {
      const { part, hello, prefix = settings.nginx.prefix } = params;
      if (hello && part !== 'whole') throw invalid('hello goes only with the whole configuration.');
      const nginx = { ...settings.nginx, prefix, hello };
      return renderNginxPart({ ...settings, nginx }, nginx, part);
    },
  }),
  route('POST', '/admin/nginx/apply', {
    summary: 'Test, install and reload the nginx configuration',
    access: 'admin',
    answer: json(Applied),
    async handle({ response }, { settings, log }: { settings: Settings; log: Logger }) {
      const requestId = requestIdOf(response);
      const applying = lastApply.then(() => applyNginxConfig(settings));
      lastApply = applying.catch(() => undefined);
      const applied = await applying.catch((cause: unknown) => {
        log.error({ err: cause, requestId }, 'The nginx configuration was not applied');
        throw new ApiError(409, 131, `${messageOf(cause)}.`, { cause });
      });
      log.info({ ...applied, requestId }, 'The nginx configuration was applied');
      return applied;
    },
  }),
];
