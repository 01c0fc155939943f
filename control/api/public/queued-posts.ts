import type { Request } from 'express';
import { z } from 'zod';
import { notFound } from '../../base/errors.js';
import type { Settings } from '../../base/settings/schema.js';
import type { Broker } from '../../delivery/broker/broker.js';
import { readOutcome } from '../../delivery/broker/outcomes.js';
import { issueTicket, readTicket } from '../../delivery/broker/ticket.js';
import type { PostCache } from '../../social/posts/post-cache.js';
import type { PostRequest } from '../../social/posts/publisher.js';
import { mustBeAwaited } from '../../social/writes/asker.js';
import type { Trust } from '../../store/cache/trust.js';
import type { Settler } from '../../store/log/settler.js';
import type { Database } from '../../store/sql/database.js';
import { sendJson } from '../http/respond.js';
import { json, JSON_TYPE, written } from '../routing/answers.js';
import { text } from '../routing/params.js';
import { route, type Call } from '../routing/route.js';
import { errorList, idText, whole } from '../routing/shapes.js';
import { BATCH, readBatch, readUpdate, UPDATE } from './new-posts.js';
import { mode, statusesJson, StatusJson, type StatusParts } from './status-json.js';

type IntakeParts = { settings: Settings; broker?: Broker };

export interface OutcomeParts extends StatusParts {
  settings: Settings;
  database: Database;
  trust: Trust;
  settler: Settler;
  posts: PostCache;
}

const OUTCOMES = '/1.1/statuses/outcome';

const Outcome = z
  .object({
    ticket: z.string(),
    url: z.string(),
    state: z.enum(['pending', 'posted', 'refused']),
    ids: z.array(idText).optional().describe('Once posted: the id of each post.'),
    status: StatusJson.nullish().describe('Of one post. Null if deleted or withheld since.'),
    results: z.array(StatusJson.nullable()).optional().describe('Of a batch, parallel to ids.'),
    http_status: whole.optional().describe('Once refused: what a direct post would have got.'),
    errors: errorList.optional(),
  })
  .meta({ id: 'Outcome' });

const ticketJson = ({ publicUrl }: Settings, ticket: string) => ({
  ticket,
  url: `${publicUrl}${OUTCOMES}/${ticket}.json`,
});

/** RFC 7240: a list of names, each of which may have a value and parameters. */
function prefersAsync(request: Request): boolean {
  const unquoted = request.get('prefer')?.replace(/"(?:[^"\\]|\\.)*"?/g, '') ?? '';
  return unquoted.split(',').some((one) => /^respond-async\s*(?:[;=]|$)/i.test(one.trim()));
}

/** These take the posts that ask for it, and pass all else on. They must not need the database. */
const QUEUED = {
  headers: {
    Prefer: z
      .string()
      .optional()
      .describe('"respond-async" asks for a 202. Ignored where no broker is set.'),
  },
  answer: written({
    202: {
      description: 'The broker has it. The URL tells its outcome.',
      headers: ['Location', 'Preference-Applied'],
      content: { [JSON_TYPE]: Outcome },
    },
  }),
  whileStarting: true,
  textIds: 'queued' as const,
  only: (request: Request, { broker }: IntakeParts) => !!broker && prefersAsync(request),
};

async function enqueue(
  asked: PostRequest | PostRequest[],
  { caller, response, ids }: Call,
  { settings, broker }: IntakeParts,
) {
  const issued = issueTicket(settings.secret, Array.isArray(asked) ? undefined : asked.author);
  await mustBeAwaited(caller);
  await (broker as Broker).intake.send({
    ticket: issued.id,
    posts: [asked].flat(),
    texts: [...ids.named.values()],
  });
  const ticket = ticketJson(settings, issued.text);
  response.set({ Location: ticket.url, 'Preference-Applied': 'respond-async' });
  sendJson(response, { ...ticket, state: 'pending' }, 202);
}

export const queuedPostRoutes = [
  route('POST', '/1.1/statuses/update.json', {
    ...UPDATE,
    ...QUEUED,
    handle: (call, parts) => enqueue(readUpdate(call), call, parts),
  }),

  route('POST', '/1.1/statuses/batch.json', {
    ...BATCH,
    ...QUEUED,
    handle: (call, parts) => enqueue(readBatch(call), call, parts),
  }),

  route('GET', `${OUTCOMES}/:ticket.json`, {
    summary: 'What became of a post or a batch that was answered 202',
    access: 'token',
    params: { ticket: text, ...mode },
    answer: json(Outcome),
    async handle({ params, caller }, parts: OutcomeParts): Promise<z.infer<typeof Outcome>> {
      const { settings, database, trust, settler, posts } = parts;
      const ticket = readTicket(settings, params.ticket);
      if (!ticket) throw notFound('That ticket was never issued, or has expired.');
      if (ticket.author === undefined || ticket.author !== caller.user) caller.mustHave('service');

      const head = ticketJson(settings, params.ticket);
      const found = await readOutcome(database.reads, ticket.id);
      if (!found) return { ...head, state: 'pending' };
      if ('refusal' in found) {
        const { status, code } = found.refusal;
        const message = await parts.ids.inRefusal(found.refusal.message);
        return { ...head, state: 'refused', http_status: status, errors: [{ code, message }] };
      }
      // Every later read here must see it. This site's server has it, so the primary is not needed.
      await settler.settleHere((await trust.refresh()).logHead);
      const ids = found.value;
      const live = await posts.statuses([...new Set(ids)], caller);
      const rendered = await statusesJson(parts, live, caller, params.tweet_mode);
      const byId = new Map(rendered.map((status) => [status.id, status]));
      const results = ids.map((id) => byId.get(id) ?? null);
      const shown = ticket.author === undefined ? { results } : { status: results[0] };
      return { ...head, state: 'posted', ids: ids.map(String), ...shown };
    },
  }),
];
