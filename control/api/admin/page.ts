// The operator's page. Its files hold no data, and so need no token.
import { readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import type { Response } from 'express';
import { z } from 'zod';
import { notFound } from '../../base/errors.js';
import { written } from '../routing/answers.js';
import { text } from '../routing/params.js';
import { route } from '../routing/route.js';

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

// Every address is relative, so that a proxy may put the admin port under a path.
const lead = (response: Response) => response.redirect('admin/');

const textIn = (type: string, status = 200) =>
  written({ [status]: { content: { [type]: z.string() } } });

export const pageRoutes = [
  route('GET', '/', {
    summary: "Leads to the operator's page, as /admin does",
    access: 'none',
    whileStarting: true,
    answer: textIn('text/plain', 302),
    handle: ({ response }) => lead(response),
  }),
  route('GET', '/admin/', {
    summary: "The operator's page",
    access: 'none',
    whileStarting: true,
    answer: textIn('text/html'),
    handle: ({ request, response }) =>
      request.path.endsWith('/') ? sendFile(response, 'index.html') : lead(response),
  }),
  route('GET', '/admin/page/:file', {
    summary: "A script, style sheet or icon of the operator's page",
    access: 'none',
    whileStarting: true,
    params: { file: text },
    answer: textIn('*/*'),
    handle({ params: { file }, response }) {
      if (!ASSET_NAME.test(file)) throw noSuchFile();
      return sendFile(response, file);
    },
  }),
];
