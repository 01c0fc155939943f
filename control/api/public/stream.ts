import type { Response } from 'express';
import { z } from 'zod';
import { ApiError, invalid } from '../../base/errors.js';
import { RETRY_FRAME, type Render } from '../../delivery/stream/events.js';
import type { Streams } from '../../delivery/stream/streams.js';
import type { Users } from '../../social/users/users.js';
import { parseId } from '../../store/lists/list.js';
import type { Watchdog } from '../../store/sql/watchdog.js';
import { asNumber, asString, toJson } from '../http/json.js';
import { requestIdOf } from '../http/request-id.js';
import { written } from '../routing/answers.js';
import { id } from '../routing/params.js';
import { route } from '../routing/route.js';
import { idText } from '../routing/shapes.js';
import { showingAll } from '../routing/translation.js';
import { findOwner, READ_BY } from './named-users.js';
import { groupsJson, type NotificationParts } from './notifications.js';
import { prepareStatuses } from './status-json.js';

type Parts = { streams: Streams; users: Users; watchdog: Watchdog };

export const STREAM_PATH = '/1.1/statuses/home_timeline/stream';

const EVENT_STREAM = 'text/event-stream';

export const renderEvents = (parts: NotificationParts): Render => ({
  async statuses(statuses, audiences) {
    const { render, marked } = await prepareStatuses(
      parts,
      statuses,
      ({ post }) => audiences.get(post.id)?.map(BigInt) ?? [],
    );
    const common = statuses.map((status) => render(status));
    const show = await showingAll(parts.ids, common);
    return statuses.map((status, at) => {
      const readers = [...marked(status)].map(String);
      const audience = new Set(readers.length > 0 ? audiences.get(status.post.id) : []);
      const own = readers
        .filter((reader) => audience.has(reader))
        .map((reader) => [reader, toJson(render(status, BigInt(reader)), show)] as const);
      return { common: toJson(common[at], show), own: new Map(own) };
    });
  },
  async deletes(events) {
    const deletes = events.map(({ id, author }) => ({
      id: BigInt(id),
      id_str: id,
      user_id: asNumber(BigInt(author)),
      user_id_str: asString(BigInt(author)),
    }));
    const show = await showingAll(parts.ids, deletes);
    return deletes.map((one) => toJson(one, show));
  },
  async groups(reader, keys) {
    const groups = await groupsJson(parts, reader, await parts.notifications.named(reader, keys));
    const show = await showingAll(parts.ids, groups);
    return groups.map((group) => toJson(group, show));
  },
});

function lastEventId(header: string): bigint {
  const last = parseId(header);
  if (last === undefined) throw invalid('Last-Event-ID must be an id from 0 to 2^63-1.');
  return last;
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

export const streamRoute = route('GET', STREAM_PATH, {
  summary: "The caller's home as server-sent events",
  access: 'stream',
  params: { ...READ_BY.owner.params, since_id: id.optional() },
  headers: { 'Last-Event-ID': idText.optional().describe('Overrides since_id.') },
  // Its parameters are read before its caller is known, so it is given no body.
  body: {},
  answer: written({
    200: {
      description:
        'Events: "ready" with since_id, "message" and "update" with a Status, "delete", and "notification" with a NotificationGroup.',
      content: { [EVENT_STREAM]: z.string() },
    },
  }),
  async handle(call, { streams, users, watchdog }: Parts) {
    const { params, caller, request, response } = call;
    const reader = String(await findOwner(users, call, 'owner'));
    // The header wins: a client that reconnects repeats its first URL.
    const header = request.get('last-event-id');
    const sinceId = header ? lastEventId(header) : params.since_id;
    let start;
    try {
      start = await watchdog.guard(async () => {
        const place = await streams.start();
        await users.loadShown([BigInt(reader)]);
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
    const { holds } = caller;
    const client = { reader, sink: response, holds, requestId: requestIdOf(response) };
    if (request.method === 'HEAD') response.end();
    else streams.open(client, start, sinceId);
  },
});
