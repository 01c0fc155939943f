import type { Request, RequestHandler, Response } from 'express';
import { decodeJwt } from 'jose';
import type { Engine } from '../../engine.js';
import { ApiError, invalid } from '../../base/errors.js';
import { parseId } from '../../store/lists/list.js';
import { RETRY_FRAME } from '../../delivery/stream/events.js';
import { Streams } from '../../delivery/stream/streams.js';
import { bearerToken } from '../http/caller.js';
import { toJson } from '../http/json.js';
import { callerOnly } from './named-users.js';
import { Params } from '../http/params.js';
import { requestIdOf } from '../http/request-id.js';
import { paramsOf } from '../http/request.js';
import type { Call } from '../http/route.js';
import { statusesJson } from './status-json.js';

export const STREAM_PATH = '/1.1/statuses/home_timeline/stream';

const EVENT_STREAM = 'text/event-stream';

export const createStreams = (engine: Engine): Streams =>
  new Streams(engine, async (statuses) =>
    (await statusesJson({ engine, params: new Params([]) }, statuses)).map(toJson),
  );

/** An EventSource cannot set a header. */
function adoptQueryToken(request: Request): void {
  const token = paramsOf(request).text('access_token');
  if (token !== undefined && bearerToken(request) === undefined) {
    request.headers.authorization = `Bearer ${encodeURIComponent(token)}`;
  }
}

/** The header wins: a client that reconnects repeats its first URL. */
function resumptionOf({ request, params }: Call): bigint | undefined {
  const header = request.get('last-event-id');
  if (!header) return params.id('since_id');
  const id = parseId(header);
  if (id === undefined) throw invalid('Last-Event-ID must be an id from 0 to 2^63-1.');
  return id;
}

function sendHead(response: Response): Response {
  // Without chunks, an event is one write of bytes that all its streams share.
  response.removeHeader('Transfer-Encoding');
  return response.writeHead(200, {
    'Content-Type': EVENT_STREAM,
    'Cache-Control': 'private, no-store',
    'X-Accel-Buffering': 'no',
    Connection: 'close',
  });
}

export const streamHandler =
  (streams: Streams, callOf: (request: Request) => Promise<Call>): RequestHandler =>
  async (request, response) => {
    adoptQueryToken(request);
    const call = await callOf(request);
    const reader = String(await callerOnly(call));
    const sinceId = resumptionOf(call);
    const expiresMs = (decodeJwt(bearerToken(request) ?? '').exp ?? 0) * 1000;
    let start;
    try {
      start = await call.engine.watchdog.guard(async () => {
        const place = await streams.start();
        await call.engine.users.loadShown([BigInt(reader)]);
        return place;
      });
    } catch (error) {
      // An EventSource gives up for good on an error status, but retries an empty stream.
      const passing = error instanceof ApiError && error.status !== 404;
      if (!passing || !request.get('accept')?.includes(EVENT_STREAM)) throw error;
      sendHead(response).end(RETRY_FRAME);
      return;
    }
    streams.checkRoom(reader);
    sendHead(response);
    const client = { reader, sink: response, expiresMs, requestId: requestIdOf(response) };
    if (request.method === 'HEAD') response.end();
    else streams.open(client, start, sinceId);
  };
