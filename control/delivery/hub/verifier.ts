import { randomBytes } from 'node:crypto';
import { messageOf } from '../../base/errors.js';
import { parseTopic } from '../syndication/urls.js';
import { parseAppId } from '../../store/ids/text.js';
import { parseId } from '../../store/lists/list.js';
import { parseScreenName } from '../../social/users/names.js';
import { readIdsByName } from '../../social/users/users.js';
import { hasFeed } from '../../social/visibility/accounts.js';
import { callBack } from './callback.js';
import type { HubContext } from './context.js';
import { Flights } from './flights.js';
import type { Poller } from './poller.js';
import type { HubRequest } from './requests.js';
import { exclusively } from './state.js';
import { NO_SUCH_USER, Registrar, type Verdict } from './subscriptions.js';
import { canonical, hostOf, withParameters } from './urls.js';

const STARTED_AT_ONCE = 500;
const LARGEST_ECHO = 4096;

/** Asks callbacks whether they meant their requests, in order for each subscription. */
export class Verifier {
  readonly flights: Flights<Verdict>;

  constructor(
    private readonly context: HubContext,
    private readonly poller: Poller,
  ) {
    const { pool, settings } = context;
    this.flights = new Flights(context, settings.hub, (verdicts) =>
      exclusively(pool, (sql, place) => new Registrar(sql, settings.hub).apply(verdicts, place)),
    );
  }

  async startDue(sinceSeq: number): Promise<void> {
    const { flights, context } = this;
    const rows = await context.pool.rows<[string, Buffer, Buffer]>(
      'SELECT id, pair_key, body FROM hub_requests ' +
        'WHERE finished = 0 AND pair_key NOT IN (?) AND host NOT IN (?) ORDER BY id LIMIT ?',
      [
        flights.keys.map((key) => Buffer.from(key, 'hex')),
        flights.fullHosts,
        Math.min(flights.room, STARTED_AT_ONCE),
      ],
    );
    for (const [id, pair, body] of rows) {
      const request = JSON.parse(body.toString()) as HubRequest;
      flights.start(pair.toString('hex'), hostOf(request.callback), async () => {
        const validation = request.mode === 'subscribe' ? await this.validate(request.topic) : {};
        const askedMs = Date.now();
        const error = validation.error ?? (await this.ask(request).catch(messageOf));
        return { id, request, sinceSeq, askedMs, ...validation, error };
      });
    }
    if (rows.length === STARTED_AT_ONCE) context.wake();
  }

  private async validate(topic: string): Promise<Pick<Verdict, 'author' | 'error' | 'denied'>> {
    const own = parseTopic(this.context.settings.publicUrl, canonical(topic));
    if (!own) {
      const error = await this.poller.learn(topic);
      return { error, denied: error !== undefined };
    }
    const author = await this.authorOf(own.user);
    const unknown = author === undefined || !(await hasFeed(this.context.pool, author));
    return unknown ? { error: NO_SUCH_USER, denied: true } : { author };
  }

  private async authorOf(user: string): Promise<bigint | undefined> {
    const { ids } = this.context;
    if (ids.areText) {
      const id = parseAppId(ids.sort, user);
      return id !== undefined && ((await ids.textsOf([id])).get(id) ?? user) === user
        ? id
        : undefined;
    }
    if (/^\d+$/.test(user)) return parseId(user);
    const name = parseScreenName(user);
    return name === undefined ? undefined : (await readIdsByName(this.context.pool, [name]))[0];
  }

  /** Gives what was wrong with the answer, if anything. */
  private async ask(request: HubRequest): Promise<string | undefined> {
    const challenge = request.mode === 'denied' ? undefined : randomBytes(20).toString('hex');
    const url = withParameters(request.callback, {
      'hub.mode': request.mode,
      'hub.topic': request.topic,
      'hub.challenge': challenge,
      'hub.lease_seconds': request.leaseSeconds?.toString(),
      'hub.verify_token': request.verifyToken,
      'hub.reason': request.reason,
    });
    const maxBytes = challenge === undefined ? undefined : LARGEST_ECHO;
    const { body, error } = await callBack(this.context.client, url, { maxBytes });
    if (!body || challenge === undefined) return error;
    // Many subscribers print the challenge with a line break.
    const echoed = body.toString().trim() === challenge;
    return echoed ? undefined : 'The callback did not echo hub.challenge.';
  }
}
