import { createServer, IncomingMessage, ServerResponse, type Server } from 'node:http';
import express, { type Express } from 'express';

/** Longer than nginx keeps an idle connection, so that nginx is always the one to close it. */
const KEEP_ALIVE_MS = 120_000;
const DRAIN_MS = 10_000;

export const plainExpress = (): Express =>
  express().disable('x-powered-by').disable('etag').set('query parser', false);

export function createHttpServer(app: Express, requestTimeout: number): Server {
  // Express swaps the prototype of every request and response, which slows all later use of them.
  // Born with the prototype that it wants, they are left alone.
  class Request extends IncomingMessage {}
  class Response extends ServerResponse {}
  app.request = Object.setPrototypeOf(Request.prototype, app.request) as Express['request'];
  app.response = Object.setPrototypeOf(Response.prototype, app.response) as Express['response'];
  return createServer(
    {
      IncomingMessage: Request,
      ServerResponse: Response as typeof ServerResponse,
      keepAliveTimeout: KEEP_ALIVE_MS,
      requestTimeout,
      maxHeaderSize: 65_536,
    },
    app,
  );
}

/** Lets the requests under way finish, for a while. */
export async function drain(server: Server): Promise<void> {
  const sweep = setInterval(() => {
    server.closeIdleConnections();
  }, 50);
  const deadline = setTimeout(() => {
    server.closeAllConnections();
  }, DRAIN_MS);
  await new Promise((resolve) => server.close(resolve));
  clearInterval(sweep);
  clearTimeout(deadline);
}
