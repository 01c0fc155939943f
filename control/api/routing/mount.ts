import type { IRouter, Request, RequestHandler, Response } from 'express';
import type { AppIds } from '../../store/ids/app-ids.js';
import { Caller } from '../http/caller.js';
import { appIdsIn, type Show } from '../http/json.js';
import { parsedAs, type Given } from './given.js';
import type { Method, Route } from './route.js';
import { Translation } from './translation.js';

/** What differs between the public port and the admin port. */
export interface Port {
  /** Throws what the port refuses. Else reads the body if it should, and tells who calls. */
  enter(route: Route, request: Request, response: Response, ids: Translation): Promise<Entry>;
  ids: AppIds;
  /** Surrounds each handler whose result is sent for it. */
  guard?: <T>(work: () => Promise<T>) => Promise<T>;
}

export interface Entry {
  given: Given;
  caller?: Caller;
}

function handlerOf<Parts>(route: Route<Parts>, parts: Parts, port: Port): RequestHandler {
  const { access, answer, only, params: declared = {} } = route;
  const guard = answer.send && port.guard;
  const ofWrites = access === 'admin' ? 'stored' : 'offered';
  const use = route.textIds ?? (route.methods.includes('GET') ? 'read' : ofWrites);
  return async (request, response, next) => {
    if (only && !only(request, parts)) return next();
    response.locals.route = route.label ?? route.paths[0];
    const ids = new Translation(port.ids);
    const entry = await port.enter(route, request, response, ids);
    const { given, caller = Caller.unnamed(request) } = entry;
    if (ids.areText) ids.translate(declared, given);
    const call = { params: parsedAs(declared, given), caller, ids, request, response };
    let show: Show;
    const handle = async () => {
      try {
        caller.mustHave(access);
      } catch (refusal) {
        await route.beforeRefusal?.(call, parts);
        throw refusal;
      }
      if (!ids.areText) return route.handle(call, parts);
      const value = await ids.around(use, () => Promise.resolve(route.handle(call, parts)));
      if (answer.isJson) show = await ids.showing(appIdsIn(value));
      return value;
    };
    const value = await (guard ? guard(handle) : handle());
    answer.send?.(response, value, show);
  };
}

export function mount<Parts>(
  router: IRouter,
  table: readonly Route<Parts>[],
  parts: Parts,
  port: Port,
): void {
  for (const route of table) {
    for (const method of route.methods) {
      router[method.toLowerCase() as Lowercase<Method>](route.paths, handlerOf(route, parts, port));
    }
  }
}
