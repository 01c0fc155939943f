import { setTimeout as sleep } from 'node:timers/promises';
import { Batcher } from '../../base/concurrency/batcher.js';
import { ApiError } from '../../base/errors.js';
import { abandoned, hearHangUps, type Asker } from '../../social/writes/asker.js';
import type { Sql, SqlPool } from '../../store/sql/pool.js';
import type { HubContext } from './context.js';
import { exclusively } from './state.js';
import { hostOf, pairKey, topicKey } from './urls.js';

/** Something to tell a callback, or to ask of it. Stored as JSON until it is done. */
export interface HubRequest {
  mode: 'subscribe' | 'unsubscribe' | 'denied';
  topic: string;
  callback: string;
  leaseSeconds?: number;
  secret?: string;
  algorithm?: string;
  verifyToken?: string;
  reason?: string;
}

type Asked = { request: HubRequest; asker: Asker };

type Outcome = { error?: string } | undefined;

const OUTCOME_POLL_MS = 40;

export async function insertRequest(sql: Sql, request: HubRequest): Promise<number> {
  const { topic, callback } = request;
  const { insertId } = await sql.run(
    'INSERT INTO hub_requests (pair_key, topic_key, host, body, created_ms) VALUES (?)',
    [[pairKey(request), topicKey(topic), hostOf(callback), JSON.stringify(request), Date.now()]],
  );
  return insertId;
}

/** The row stays a while, for the operator, without its secrets. */
export async function finishRequest(sql: Sql, id: string, request: HubRequest, error?: string) {
  const { mode, topic, callback, reason } = request;
  await sql.run('UPDATE hub_requests SET finished = 1, body = ?, error = ? WHERE id = ?', [
    JSON.stringify({ mode, topic, callback, reason }),
    error,
    Number(id),
  ]);
}

const tooMany = (setting: string): ApiError =>
  new ApiError(429, 88, `Too many requests await verification (${setting}). Try again shortly.`);

/** Takes subscribers' requests in, durably. */
export class Intake {
  private readonly commits = new Batcher<Asked, number | ApiError>(
    (requests) =>
      this.context.guard(() => exclusively(this.primary, (sql) => this.store(sql, requests))),
    { name: 'subscription requests', size: 200, atomic: true },
  );

  private readonly outcomes = new Batcher<number, Outcome>((ids) => this.readOutcomes(ids), {
    name: 'subscribers',
    size: 900,
  });

  constructor(
    private readonly context: Pick<HubContext, 'settings' | 'guard' | 'wake'>,
    private readonly primary: SqlPool,
  ) {}

  async accept(request: HubRequest, asker: Asker): Promise<number> {
    const id = await this.commits.add({ request, asker });
    if (id instanceof ApiError) throw id;
    this.context.wake();
    return id;
  }

  /** Undefined if the request is not finished in time. Any process may be the one to verify it. */
  async outcome(id: number, withinMs: number): Promise<Outcome> {
    for (const deadline = Date.now() + withinMs; Date.now() < deadline;) {
      await sleep(OUTCOME_POLL_MS);
      // The request is stored, so a failed look is no reason to refuse it.
      const outcome = await this.outcomes.add(id).catch(() => undefined);
      if (outcome) return outcome;
    }
    return undefined;
  }

  private async readOutcomes(ids: number[]): Promise<Outcome[]> {
    const rows = await this.primary.rows<[string, Buffer | null]>(
      'SELECT id, error FROM hub_requests WHERE id IN (?) AND finished = 1',
      [ids],
    );
    const found = new Map(rows.map(([id, error]) => [Number(id), { error: error?.toString() }]));
    return ids.map((id) => found.get(id));
  }

  private async store(sql: Sql, requests: Asked[]): Promise<(number | ApiError)[]> {
    const { maxUnverified, maxUnverifiedPerHost } = this.context.settings.hub;
    const rows = await sql.rows<[Buffer, string]>(
      'SELECT host, COUNT(*) FROM hub_requests WHERE finished = 0 GROUP BY host',
    );
    const counts = new Map(rows.map(([host, count]) => [host.toString(), Number(count)]));
    let total = rows.reduce((sum, [, count]) => sum + Number(count), 0);
    const results = [];
    await hearHangUps();
    for (const { request, asker } of requests) {
      const host = hostOf(request.callback);
      const count = counts.get(host) ?? 0;
      if (asker.hasLeft) results.push(abandoned());
      else if (count >= maxUnverifiedPerHost) results.push(tooMany('hub.maxUnverifiedPerHost'));
      else if (total >= maxUnverified) results.push(tooMany('hub.maxUnverified'));
      else {
        results.push(await insertRequest(sql, request));
        counts.set(host, count + 1);
        total++;
      }
    }
    return results;
  }
}
