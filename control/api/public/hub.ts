// WebSub has conventions of its own: a form comes in, and plain text goes out.
import { promisify } from 'node:util';
import express, { type Request, type RequestHandler, type Response } from 'express';
import type { Logger } from 'pino';
import { z } from 'zod';
import { ApiError, messageOf, unavailable } from '../../base/errors.js';
import { readForm } from '../../delivery/hub/form.js';
import type { Hub } from '../../delivery/hub/hub.js';
import type { Watchdog } from '../../store/sql/watchdog.js';
import { reportInternal } from '../http/respond.js';
import { written } from '../routing/answers.js';
import { route, type Call } from '../routing/route.js';
import { whole } from '../routing/shapes.js';

type Parts = { hub: Hub; watchdog: Watchdog; log: Logger };

const LARGEST_FORM = 65_536;
/** Below the time for which nginx waits for an answer. */
const SYNC_WAIT_MS = 5000;

const TEXT = { 'text/plain': z.string() };

const Form = z.object({
  'hub.mode': z.enum(['subscribe', 'unsubscribe', 'publish']),
  'hub.topic': z.string().optional().describe('Needed, as is hub.callback, unless publishing.'),
  'hub.callback': z.string().optional(),
  'hub.lease_seconds': whole.min(0).optional(),
  'hub.secret': z.string().optional().describe('Under 200 bytes.'),
  'hub.verify': z.enum(['sync', 'async']).optional(),
  'hub.verify_token': z.string().optional(),
  'hub.url': z.string().optional().describe('The topic that a publisher has changed.'),
});

const receiveForm = promisify(express.text({ type: () => true, limit: LARGEST_FORM }));

function sendText(response: Response, status: number, text: string): void {
  if (status === 429 || status === 503) response.setHeader('Retry-After', '1');
  response.status(status).type('text/plain').set('X-Content-Type-Options', 'nosniff');
  response.end(`${text}\n`);
}

function formOf(request: Request): URLSearchParams {
  if (request.is(['json', 'multipart'])) {
    throw new ApiError(415, 44, 'Send the body as application/x-www-form-urlencoded.');
  }
  const body: unknown = request.body;
  const query = /\?(.*)/.exec(request.url)?.[1] ?? '';
  return new URLSearchParams(`${typeof body === 'string' ? body : ''}&${query}`);
}

async function answer(
  { caller, request, response }: Call,
  { hub, watchdog }: Parts,
): Promise<void> {
  await receiveForm(request, response);
  if (hub.shed) throw unavailable('The hub is switched off to shed load. Try again later.');
  const form = readForm(hub.context, formOf(request));
  if ('published' in form) {
    await watchdog.guard(() => hub.ping(form.published));
    response.status(204).end();
    return;
  }
  const id = await watchdog.guard(() => hub.intake.accept(form.request, caller));
  const outcome = form.waits ? await hub.intake.outcome(id, SYNC_WAIT_MS) : undefined;
  if (!outcome) sendText(response, 202, 'Accepted. The callback will be asked to confirm.');
  else if (outcome.error) sendText(response, 409, outcome.error);
  else response.status(204).end();
}

function sendFailure(error: unknown, response: Response, log: Logger): void {
  const { status = 500 } = error as { status?: number };
  if (status === 413) sendText(response, 413, `The body is larger than ${LARGEST_FORM} bytes.`);
  else if (status === 500) sendText(response, 500, reportInternal(error, response, log).message);
  else sendText(response, status, messageOf(error));
}

export const hubRoute = route('POST', '/hub', {
  summary: 'WebSub: subscribe, unsubscribe or publish',
  access: 'none',
  body: { 'application/x-www-form-urlencoded': Form },
  answer: written({
    202: { content: TEXT },
    204: { description: 'Published, or confirmed at once under hub.verify=sync.' },
    default: { description: 'A refusal or a failure.', headers: ['Retry-After'], content: TEXT },
  }),
  handle: (call, parts: Parts) =>
    answer(call, parts).catch((error: unknown) => sendFailure(error, call.response, parts.log)),
});

export const refuseHubMethod: RequestHandler = (_request, response) => {
  response.locals.route = '/hub';
  sendText(response.set('Allow', 'POST'), 405, 'This is a WebSub hub. It takes a POST.');
};
