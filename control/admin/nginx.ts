import { Router } from 'express';
import type { Engine } from '../engine.js';
import { renderNginxConfig } from '../nginx/render.js';

export function nginxRoutes({ settings }: Engine): Router {
  return Router().get('/admin/nginx/config', (_request, response) => {
    response.type('text/plain').send(renderNginxConfig(settings, settings.nginx));
  });
}
