// The ways in which a route answers: how its handler's result is sent, and how that is described.
import type { Response } from 'express';
import { z } from 'zod';
import type { RenderedPage } from '../../base/addon.js';
import type { Show } from '../http/json.js';
import { sendJson, sendPage } from '../http/respond.js';

/** By media type. Null stands for any bytes. */
export type Content = Record<string, z.ZodType | null>;

export interface Reply {
  description?: string;
  headers?: string[];
  content?: Content;
}

/** By status. `default` replaces the usual failures. */
export type Replies = Record<number | string, Reply>;

export interface Answer<Value> {
  replies: (path: string) => Replies;
  /** If so, the value may hold an `AppId` anywhere. */
  isJson?: true;
  /** Absent if the handler writes the response itself. */
  send?(response: Response, value: Value, show: Show): void;
}

export const JSON_TYPE = 'application/json';

export const json = <Value>(shape: z.ZodType<Value>, status = 200): Answer<Value> => ({
  replies: () => ({ [status]: { content: { [JSON_TYPE]: shape } } }),
  isJson: true,
  send: (response, value, show) => sendJson(response, value, status, show),
});

export const plainText: Answer<string> = {
  replies: () => ({ 200: { content: { 'text/plain': z.string() } } }),
  send: (response, text) => void response.type('text/plain').send(text),
};

export const withEtag = (content: Content): Replies => ({
  200: { headers: ['ETag'], content },
  304: { description: 'Unchanged.' },
});

/** Bytes from native/, the same that the module sends. */
export const page = (shape: z.ZodType, xmlShape = shape): Answer<RenderedPage> => ({
  replies: (path) =>
    withEtag(path.endsWith('.xml') ? { 'application/xml': xmlShape } : { [JSON_TYPE]: shape }),
  send: (response, rendered) => sendPage(response.req, response, rendered),
});

/** The handler writes the response, and keeps its own watch on the database. */
export const written = (replies: Replies): Answer<void> => ({ replies: () => replies });
