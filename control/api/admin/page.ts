// The operator's page itself. It holds no data, and so needs no token.
import { readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { Router, type Response } from 'express';
import { notFound } from '../../base/errors.js';

const WRITTEN = new URL('../../../control/dashboard/', import.meta.url);
const COMPILED = new URL('../../dashboard/', import.meta.url);
const CHARTIST = new URL('index.min.js', import.meta.resolve('chartist'));
const ASSET_NAME = /^[a-z-]{1,40}\.(?:js|css|svg)$/;

const HEADERS = {
  'Content-Security-Policy': [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    // The browser then refuses to parse any string as HTML.
    "require-trusted-types-for 'script'",
  ].join('; '),
  'X-Content-Type-Options': 'nosniff',
  'Referrer-Policy': 'no-referrer',
  'Cache-Control': 'no-cache',
};

const noSuchFile = () => notFound("The operator's page has no such file.");

async function sendFile(response: Response, name: string): Promise<void> {
  const type = extname(name);
  const file =
    name === 'chartist.js' ? CHARTIST : new URL(name, type === '.js' ? COMPILED : WRITTEN);
  const body = await readFile(file).catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'ENOENT' ? noSuchFile() : error;
  });
  response.set(HEADERS).type(type).send(body);
}

export function pageRoutes(): Router {
  // Every address is relative, so that a proxy may put the admin port under a path.
  const lead = (response: Response) => response.redirect('admin/');
  return Router()
    .get('/', (_request, response) => lead(response))
    .get('/admin/', ({ path }, response) =>
      path.endsWith('/') ? sendFile(response, 'index.html') : lead(response),
    )
    .get('/admin/page/:file', ({ params: { file } }, response) => {
      if (!ASSET_NAME.test(file)) throw noSuchFile();
      return sendFile(response, file);
    });
}
