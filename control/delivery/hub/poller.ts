import pLimit from 'p-limit';
import pMemoize from 'p-memoize';
import { messageOf } from '../../base/errors.js';
import { RefusedAddress } from '../../base/outbound/addresses.js';
import type { Sql } from '../../store/sql/pool.js';
import type { HubContext } from './context.js';
import { fetchTopic, type Fetched, type Version } from './fetch-topic.js';
import { Flights } from './flights.js';
import { enqueue, takesUpdates } from './jobs.js';
import { exclusively } from './state.js';
import { FETCH_GAP_MS, nextPollMs, shortestPollMs } from './topics.js';
import { canonical, hostOf, topicKey } from './urls.js';

interface Poll extends Fetched {
  key: Buffer;
  intervalMs: number;
  /** As they stood before the fetch. */
  pings: number;
  fetchedMs: number;
  error?: string;
}

/** Each may hold a whole body in memory. */
const MOST_FETCHES = 200;

/** Fetches external topics, once for all their subscribers. */
export class Poller {
  readonly flights: Flights<Poll>;
  /**
   * Notes what a topic holds before its first subscriber is verified, so that whatever comes later
   * is news. Gives a reason if the subscription is to be denied.
   */
  readonly learn = pMemoize((url: string) => this.firstFetch(url), {
    cache: false,
    cacheKey: ([url]) => canonical(url),
  });
  private readonly firstFetches = pLimit(MOST_FETCHES);

  constructor(private readonly context: HubContext) {
    const limits = { connections: MOST_FETCHES, connectionsPerHost: MOST_FETCHES };
    this.flights = new Flights(context, limits, async (polls) => {
      for (const poll of polls) await exclusively(context.pool, (sql) => this.record(sql, poll));
    });
  }

  async startDue(): Promise<void> {
    const { flights, context } = this;
    const now = Date.now();
    const rows = await context.pool.rows<[Buffer, Buffer, string, string, string, Buffer | null]>(
      'SELECT topic_key, url, interval_ms, pings, fetched_ms, version FROM hub_topics t ' +
        'WHERE due_ms <= ? AND topic_key NOT IN (?) AND EXISTS (SELECT 1 FROM hub_subscriptions s ' +
        'WHERE s.topic_key = t.topic_key AND s.expires_ms > ?) ORDER BY due_ms LIMIT ?',
      [now, flights.keys.map((key) => Buffer.from(key, 'hex')), now, flights.room],
    );
    for (const [key, url, interval, pings, fetched, version] of rows) {
      const poll = {
        key,
        intervalMs: Number(interval),
        pings: Number(pings),
        fetchedMs: Number(fetched),
      };
      const known = version ? (JSON.parse(version.toString()) as Version) : undefined;
      flights.start(key.toString('hex'), hostOf(url.toString()), () =>
        fetchTopic(context, url.toString(), known, poll.pings > 0).then(
          (result) => ({ ...poll, ...result }),
          (error: unknown) => ({ ...poll, error: messageOf(error) }),
        ),
      );
    }
  }

  private async firstFetch(url: string): Promise<string | undefined> {
    const { pool, settings } = this.context;
    if (!settings.hub.external) return 'hub.external is off.';
    const key = topicKey(url);
    const rows = await pool.rows('SELECT 1 FROM hub_topics WHERE topic_key = ?', [key]);
    if (rows.length > 0) return undefined;
    let version, error;
    try {
      ({ version } = await this.firstFetches(() => fetchTopic(this.context, url)));
    } catch (failure) {
      if (failure instanceof RefusedAddress) return `The topic is refused. ${failure.message}`;
      error = messageOf(failure);
    }
    await pool.run(
      'INSERT INTO hub_topics (topic_key, url, interval_ms, fetched_ms, version, error) VALUES (?) ' +
        'ON DUPLICATE KEY UPDATE url = url',
      [[key, url, shortestPollMs(settings.hub), 0, JSON.stringify(version), error]],
    );
    return undefined;
  }

  private async record(sql: Sql, poll: Poll): Promise<void> {
    const { key, news, pings, error } = poll;
    const now = Date.now();
    const intervalMs = nextPollMs(this.context.settings.hub, poll.intervalMs, news !== undefined);
    // A ping that came during the fetch asks for another. An outcome is recorded only once.
    const { affectedRows } = await sql.run(
      `UPDATE hub_topics SET due_ms = IF(pings > ${pings}, ${now + FETCH_GAP_MS}, ${now + intervalMs}), ` +
        `pings = pings - ${pings}, interval_ms = ${intervalMs}, fetched_ms = ${now}, ` +
        'version = COALESCE(?, version), error = ? WHERE topic_key = ? AND fetched_ms = ?',
      [JSON.stringify(poll.version), error, key, poll.fetchedMs],
    );
    if (affectedRows === 0 || !news) return;
    const rows = await sql.rows<[string]>(
      `SELECT id FROM hub_subscriptions s WHERE topic_key = ? AND ${takesUpdates(now)}`,
      [key],
    );
    await enqueue(sql, [{ ...news, subscriptions: rows.flat() }]);
  }
}
