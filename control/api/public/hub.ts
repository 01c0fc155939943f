import express, { Router, type ErrorRequestHandler, type Request, type Response } from 'express';
import type { Engine } from '../../engine.js';
import { ApiError, messageOf, unavailable } from '../../base/errors.js';
import { readForm } from '../../delivery/hub/form.js';
import { requestIdOf } from '../http/request-id.js';

const LARGEST_FORM = 65_536;
/** Below the time for which nginx waits for an answer. */
const SYNC_WAIT_MS = 5000;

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

/** WebSub has conventions of its own: a form comes in, and plain text goes out. */
export function hubRouter({ hub, log, watchdog }: Engine): Router {
  async function answer(request: Request, response: Response): Promise<void> {
    if (hub.shed) throw unavailable('The hub is switched off to shed load. Try again later.');
    const form = readForm(hub.context, formOf(request));
    if ('published' in form) {
      await watchdog.guard(() => hub.ping(form.published));
      response.status(204).end();
      return;
    }
    const id = await watchdog.guard(() => hub.intake.accept(form.request));
    const outcome = form.waits ? await hub.intake.outcome(id, SYNC_WAIT_MS) : undefined;
    if (!outcome) sendText(response, 202, 'Accepted. The callback will be asked to confirm.');
    else if (outcome.error) sendText(response, 409, outcome.error);
    else response.status(204).end();
  }

  const sendError: ErrorRequestHandler = (error: unknown, _request, response, next) => {
    const { status = 500 } = error as { status?: number };
    if (response.headersSent) next(error);
    else if (status === 413)
      sendText(response, 413, `The body is larger than ${LARGEST_FORM} bytes.`);
    else if (status !== 500) sendText(response, status, messageOf(error));
    else {
      log.error({ err: error, requestId: requestIdOf(response), path: '/hub' }, 'A request failed');
      sendText(response, 500, "Internal error; the service's log has the cause.");
    }
  };

  return Router()
    .post('/', express.text({ type: () => true, limit: LARGEST_FORM }), answer)
    .all('/', (_request, response) => {
      sendText(response.set('Allow', 'POST'), 405, 'This is a WebSub hub. It takes a POST.');
    })
    .use(sendError);
}
