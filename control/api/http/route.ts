import type { Request } from 'express';
import type { Engine } from '../../engine.js';
import type { RenderedPage } from '../../base/addon.js';
import type { Caller } from './caller.js';
import type { Params } from './params.js';

export interface Call {
  engine: Engine;
  caller: Caller;
  params: Params;
  request: Request;
}

export type Route = { method: 'get' | 'post'; paths: string[] } & (
  { json: (call: Call) => Promise<unknown> } | { page: (call: Call) => Promise<RenderedPage> }
);

export const getJson = (path: string, json: (call: Call) => Promise<unknown>): Route => ({
  method: 'get',
  paths: [path],
  json,
});

export const postJson = (path: string, json: (call: Call) => Promise<unknown>): Route => ({
  method: 'post',
  paths: [path],
  json,
});

export const getPage = (paths: string[], page: (call: Call) => Promise<RenderedPage>): Route => ({
  method: 'get',
  paths,
  page,
});

export const pathPart = ({ request }: Call, name: string): string => String(request.params[name]);
