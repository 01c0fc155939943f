import { Router } from 'express';
import type { Engine } from '../../engine.js';
import { sendJson } from '../http/respond.js';
import { describeApis } from '../openapi/document.js';

export function openApiRoutes({ settings }: Engine): Router {
  return Router().get('/admin/openapi.json', (_request, response) => {
    sendJson(response, describeApis(settings.publicUrl));
  });
}
