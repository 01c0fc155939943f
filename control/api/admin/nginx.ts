import { Router } from 'express';
import type { Engine } from '../../engine.js';
import { ApiError, messageOf } from '../../base/errors.js';
import { requestIdOf } from '../http/request-id.js';
import { paramsOf } from '../http/request.js';
import { sendJson } from '../http/respond.js';
import { applyNginxConfig } from '../nginx/apply.js';
import { PARTS, renderNginxPart } from '../nginx/render.js';
import { isPrefix, PREFIX_RULE } from '../../base/settings/gateway.js';

export function nginxRoutes({ settings, log }: Engine): Router {
  let lastApply: Promise<unknown> = Promise.resolve();

  return Router()
    .get('/admin/nginx/config', (request, response) => {
      const params = paramsOf(request);
      const part = params.choice('part', PARTS) ?? 'whole';
      const prefix = params.text('prefix') ?? settings.nginx.prefix;
      if (!isPrefix(prefix)) params.refuse('prefix', `must be ${PREFIX_RULE}`);
      const nginx = { ...settings.nginx, prefix };
      response.type('text/plain').send(renderNginxPart({ ...settings, nginx }, nginx, part));
    })
    .post('/admin/nginx/apply', async (_request, response) => {
      const requestId = requestIdOf(response);
      const applying = lastApply.then(() => applyNginxConfig(settings));
      lastApply = applying.catch(() => undefined);
      const applied = await applying.catch((cause: unknown) => {
        log.error({ err: cause, requestId }, 'The nginx configuration was not applied');
        throw new ApiError(409, 131, `${messageOf(cause)}.`, { cause });
      });
      log.info({ ...applied, requestId }, 'The nginx configuration was applied');
      sendJson(response, applied);
    });
}
