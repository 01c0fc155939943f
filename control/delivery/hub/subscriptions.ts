import type { Settings } from '../../base/settings/schema.js';
import type { Sql } from '../../store/sql/pool.js';
import { hasFeed } from '../../social/visibility/accounts.js';
import { catchUp } from './follow.js';
import { finishRequest, insertRequest, type HubRequest } from './requests.js';
import { movePlace } from './state.js';
import { startPolling } from './topics.js';
import { hostOf, pairKey, topicKey } from './urls.js';

export const NO_SUCH_USER = 'There is no such user.';

/** How a request went at its callback. */
export interface Verdict {
  id: string;
  request: HubRequest;
  /** The log's head and the time before the callback was asked: a subscription starts there. */
  sinceSeq: number;
  askedMs: number;
  author?: bigint;
  error?: string;
  /** The callback is to be told of the error. */
  denied?: boolean;
}

export async function removeSubscriptions(sql: Sql, ids: readonly string[]): Promise<void> {
  if (ids.length === 0) return;
  await sql.run(`DELETE FROM hub_jobs WHERE subscription IN (${ids.join()})`);
  await sql.run(`DELETE FROM hub_subscriptions WHERE id IN (${ids.join()})`);
}

/** Ends a subscription, and tells its subscriber. False if there is none. */
export async function revoke(sql: Sql, id: bigint): Promise<boolean> {
  const [row] = await sql.rows<[Buffer, Buffer]>(
    `SELECT topic, callback FROM hub_subscriptions WHERE id = ${id}`,
  );
  if (!row) return false;
  await removeSubscriptions(sql, [String(id)]);
  const [topic, callback] = [row[0].toString(), row[1].toString()];
  const reason = "The hub's operator ended the subscription.";
  await insertRequest(sql, { mode: 'denied', topic, callback, reason });
  return true;
}

/** Ends some of the subscriptions to a user's feed, and gives how many. */
export async function revokeSomeOf(sql: Sql, author: bigint): Promise<number> {
  const rows = await sql.rows<[string]>(
    `SELECT id FROM hub_subscriptions WHERE author = ${author} LIMIT 50`,
  );
  for (const [id] of rows) await revoke(sql, BigInt(id));
  return rows.length;
}

/** The subscriptions that one setting bounds: those with this value in this column. */
type Quota = [
  setting: 'maxPerTopic' | 'maxPerHost',
  column: string,
  value: Buffer | string | bigint,
];

/** A user's feed has any number of URLs, so it is counted by its author. */
const topicQuota = (topic: string, author?: bigint): Quota =>
  author === undefined
    ? ['maxPerTopic', 'topic_key', topicKey(topic)]
    : ['maxPerTopic', 'author', author];

/** Applies verdicts, in one transaction within `exclusively`. */
export class Registrar {
  private readonly counts = new Map<string, number>();
  private readonly added: { id: string; sinceSeq: number }[] = [];

  constructor(
    private readonly sql: Sql,
    private readonly settings: Settings['hub'],
  ) {}

  async apply(verdicts: readonly Verdict[], place: number | undefined): Promise<void> {
    const { sql, added } = this;
    const rows = await sql.rows<[string, string]>(
      `SELECT id, created_ms FROM hub_requests WHERE id IN (${verdicts.map(({ id }) => id).join()}) AND finished = 0`,
    );
    const open = new Map(rows);
    for (const verdict of verdicts.filter(({ id }) => open.has(id))) {
      const { topic, callback } = verdict.request;
      const error = verdict.error ?? (await this.change(verdict, Number(open.get(verdict.id))));
      await finishRequest(sql, verdict.id, verdict.request, error);
      if (verdict.denied === true || error !== verdict.error) {
        await insertRequest(sql, { mode: 'denied', topic, callback, reason: error });
      }
    }
    if (added.length === 0) return;
    const since = added.reduce((least, { sinceSeq }) => Math.min(least, sinceSeq), Infinity);
    const ids = added.map(({ id }) => id);
    await (place === undefined ? movePlace(sql, since) : catchUp(sql, ids, since, place));
  }

  /** Gives the reason if it cannot be done. */
  private async change(verdict: Verdict, acceptedMs: number): Promise<string | undefined> {
    const { sql } = this;
    const { request, author, askedMs, sinceSeq } = verdict;
    const { mode, topic, callback, secret, algorithm, leaseSeconds = 0 } = request;
    if (mode === 'denied') return undefined;
    // The account may have been erased while the callback was being asked.
    if (author !== undefined && !(await hasFeed(sql, author))) return NO_SUCH_USER;
    const [[id, expiresMs, formerAuthor] = []] = await sql.rows<[string, string, string | null]>(
      'SELECT id, expires_ms, author FROM hub_subscriptions WHERE pair_key = ?',
      [pairKey(request)],
    );
    const terms = {
      topic,
      callback,
      author,
      secret,
      algorithm,
      expires_ms: askedMs + leaseSeconds * 1000,
    };
    if (id !== undefined && mode === 'subscribe' && Number(expiresMs) > acceptedMs) {
      // The name in the topic may have changed hands.
      if (formerAuthor !== (author?.toString() ?? null)) {
        const refusal = await this.admit([topicQuota(topic, author)]);
        this.counts.clear();
        if (refusal) {
          await removeSubscriptions(sql, [id]);
          return refusal;
        }
      }
      await sql.run(`UPDATE hub_subscriptions SET ? WHERE id = ${id}`, [terms]);
      // After a change of publicUrl, a topic may have become one of this service's own.
      if (author === undefined) await startPolling(sql, topic, this.settings);
      else await sql.run('UPDATE hub_state SET seq = ? WHERE id = 1 AND seq IS NULL', [sinceSeq]);
      return undefined;
    }
    if (id !== undefined) {
      await removeSubscriptions(sql, [id]);
      this.counts.clear();
    }
    if (mode === 'unsubscribe') return undefined;

    const keys = { pair_key: pairKey(request), topic_key: topicKey(topic), host: hostOf(callback) };
    const refusal = await this.admit([
      topicQuota(topic, author),
      ['maxPerHost', 'host', keys.host],
    ]);
    if (refusal) return refusal;
    const { insertId } = await sql.run('INSERT INTO hub_subscriptions SET ?', [
      { ...keys, ...terms, since_seq: sinceSeq },
    ]);
    if (author === undefined) await startPolling(sql, topic, this.settings);
    else this.added.push({ id: String(insertId), sinceSeq });
    return undefined;
  }

  private async admit(quotas: Quota[]): Promise<string | undefined> {
    const raised: [string, number][] = [];
    for (const [setting, column, value] of quotas) {
      const name = `${column} ${Buffer.isBuffer(value) ? value.toString('hex') : value}`;
      const count = this.counts.get(name) ?? (await this.count(column, value));
      if (count >= this.settings[setting])
        return `There are too many subscriptions (hub.${setting}).`;
      raised.push([name, count + 1]);
    }
    for (const [name, count] of raised) this.counts.set(name, count);
    return undefined;
  }

  private async count(column: string, value: Quota[2]): Promise<number> {
    const [row] = await this.sql.rows<[string]>(
      `SELECT COUNT(*) FROM hub_subscriptions WHERE ${column} = ? AND expires_ms > ?`,
      [value, Date.now()],
    );
    return Number(row?.[0]);
  }
}
