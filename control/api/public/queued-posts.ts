import { Router, type Request, type RequestHandler } from 'express';
import type { Broker } from '../../delivery/broker/broker.js';
import { readOutcome } from '../../delivery/broker/outcomes.js';
import { issueTicket, readTicket } from '../../delivery/broker/ticket.js';
import type { Engine } from '../../engine.js';
import { notFound } from '../../base/errors.js';
import type { PostRequest } from '../../social/posts/publisher.js';
import { readBatch, readUpdate } from './new-posts.js';
import { readBody } from '../http/request.js';
import { sendJson } from '../http/respond.js';
import { getJson, pathPart, type Call } from '../http/route.js';
import { writesAreShed } from '../http/shedding.js';
import { statusesJson } from './status-json.js';

const OUTCOMES = '/1.1/statuses/outcome';

const ticketJson = ({ settings }: Engine, ticket: string) => ({
  ticket,
  url: `${settings.publicUrl}${OUTCOMES}/${ticket}.json`,
});

/** RFC 7240: a list of names, each of which may have a value and parameters. */
function prefersAsync(request: Request): boolean {
  const unquoted = request.get('prefer')?.replace(/"(?:[^"\\]|\\.)*"?/g, '') ?? '';
  return unquoted.split(',').some((one) => /^respond-async\s*(?:[;=]|$)/i.test(one.trim()));
}

/** Takes the posts that ask for it, and passes all else on. Nothing here may need the database. */
export function queuedPostRouter(
  engine: Engine,
  { intake }: Broker,
  callOf: (request: Request) => Promise<Call>,
): Router {
  const admit: RequestHandler = (request, _response, next) => {
    if (!prefersAsync(request)) return next('router');
    if (engine.shed.writes) throw writesAreShed();
    next();
  };

  const enqueue =
    (read: (call: Call) => PostRequest | PostRequest[]): RequestHandler =>
    async (request, response) => {
      const asked = read(await callOf(request));
      const author = Array.isArray(asked) ? undefined : asked.author;
      const { id, text } = issueTicket(engine.settings.secret, author);
      await intake.send({ ticket: id, posts: [asked].flat() });
      const ticket = ticketJson(engine, text);
      response.set({ Location: ticket.url, 'Preference-Applied': 'respond-async' });
      sendJson(response, { ...ticket, state: 'pending' }, 202);
    };

  return Router()
    .post('/1.1/statuses/update.json', admit, readBody, enqueue(readUpdate))
    .post('/1.1/statuses/batch.json', admit, readBody, enqueue(readBatch));
}

async function outcome(call: Call): Promise<object> {
  const { caller, engine } = call;
  caller.mustHaveToken();
  const text = pathPart(call, 'ticket');
  const ticket = readTicket(engine.settings, text);
  if (!ticket) throw notFound('That ticket was never issued, or has expired.');
  if (ticket.author === undefined || ticket.author !== caller.user) caller.mustBeService();

  const head = ticketJson(engine, text);
  const found = await readOutcome(engine.database.reads, ticket.id);
  if (!found) return { ...head, state: 'pending' };
  if ('refusal' in found) {
    const { status, code, message } = found.refusal;
    return { ...head, state: 'refused', http_status: status, errors: [{ code, message }] };
  }
  // Every later read here must see it. This site's server has it, so the primary is not needed.
  await engine.settler.settleHere((await engine.trust.refresh()).logHead);
  const ids = found.value;
  const live = await engine.posts.statuses([...new Set(ids)], caller);
  const rendered = await statusesJson(call, live);
  const byId = new Map(live.map(({ post }, index) => [post.id, rendered[index]]));
  const results = ids.map((id) => byId.get(id) ?? null);
  const shown = ticket.author === undefined ? { results } : { status: results[0] };
  return { ...head, state: 'posted', ids: ids.map(String), ...shown };
}

export const outcomeRoute = getJson(`${OUTCOMES}/:ticket.json`, outcome);
