// What the log's entries mean for notifications.
import { slices } from '../../base/concurrency/batcher.js';
import { DAY_MS } from '../../base/concurrency/time.js';
import type { EdgeFact } from '../../store/lists/kinds.js';
import { isEdgeFact, type Fact } from '../../store/log/facts.js';
import type { LogEntry, PostEvent } from '../../store/log/log.js';
import { IDS_PER_STATEMENT } from '../../store/sql/limits.js';
import type { Sql } from '../../store/sql/pool.js';
import { readChannels } from '../channels/store.js';
import { readProtected } from '../users/protection.js';
import { checkedId, checkedType, isDaily, type NoticeKey } from './notices.js';
import type { Scope } from './reviews.js';

export interface Act extends NoticeKey {
  /** False if it undoes the act. */
  stands: boolean;
  /** It stands for earlier acts too, whose notice may be of another day. */
  again?: boolean;
}

/** With no owner, it is for the author of its subject. */
type Unaddressed = Omit<Act, 'owner'> & { owner?: string };

function actsOfFact([type, actor, target, reaction]: Fact, day: string): Unaddressed[] {
  const stands = !type.startsWith('un');
  if (reaction) return [{ actor, type: reaction, subject: target, stands }];
  const daily = { owner: target, actor, subject: day, stands };
  if (type === 'follow' || type === 'unfollow') return [{ ...daily, type: 'follow' }];
  return type === 'request' || type === 'unrequest' ? [{ ...daily, type: 'follow_request' }] : [];
}

function actsOfEvent(event: PostEvent): Unaddressed[] {
  const {
    author: actor,
    id: subject,
    mentions = [],
    unmentioned = [],
    replyToUser,
    original,
  } = event;
  const stands = event.type !== 'delete';
  if (original !== undefined) return [{ actor, type: 'repost', subject: original, stands }];
  const to = (owner: string) => {
    return { owner, actor, type: owner === replyToUser ? 'reply' : 'mention', subject, stands };
  };
  return [...mentions.map(to), ...unmentioned.map((owner) => ({ ...to(owner), stands: false }))];
}

function actsOfEntry({ change, createdMs }: LogEntry): Unaddressed[] {
  const { facts = [], imported = [], events = [] } = change;
  const day = String(Math.floor(createdMs / DAY_MS));
  return [
    ...facts.filter(isEdgeFact).flatMap((fact) => actsOfFact(fact, day)),
    ...imported.flatMap((fact) => actsOfFact(fact, day)).filter(({ stands }) => !stands),
    ...events.flatMap(actsOfEvent),
  ];
}

const checked = ({ owner, actor, type, subject, stands }: Unaddressed): Unaddressed => ({
  owner: owner === undefined ? undefined : checkedId(owner),
  actor: checkedId(actor),
  type: checkedType(type),
  subject: checkedId(subject),
  stands,
});

/** Of deleted posts too. */
async function readPostAuthors(sql: Sql, posts: readonly string[]): Promise<Map<string, string>> {
  const authors = new Map<string, string>();
  for (const ids of slices([...new Set(posts)], IDS_PER_STATEMENT)) {
    const rows = await sql.rows<[string, string]>(
      `SELECT id, author FROM posts WHERE id IN (${ids.join()})`,
    );
    for (const [id, author] of rows) authors.set(id, author);
  }
  return authors;
}

/** SQL for the notice that an act replaces. That of a follow or a request may be of any day. */
export const actCondition = ({ owner, actor, type, subject }: NoticeKey): string =>
  `owner = ${owner} AND actor = ${actor} AND type = '${type}'` +
  (isDaily(type) ? '' : ` AND subject = ${subject}`);

/** The last of the acts on each notice, in order, less those on oneself. */
export async function readActs(sql: Sql, entries: readonly LogEntry[]): Promise<Act[]> {
  const all = entries.flatMap(actsOfEntry).map(checked);
  const authors = await readPostAuthors(
    sql,
    all.flatMap(({ owner, subject }) => (owner === undefined ? subject : [])),
  );
  const last = new Map<string, Act>();
  for (const unaddressed of all) {
    const owner = unaddressed.owner ?? authors.get(unaddressed.subject);
    if (owner === undefined || owner === unaddressed.actor) continue;
    const act = { ...unaddressed, owner };
    const name = actCondition(act);
    const again = last.delete(name);
    last.set(name, again ? { ...act, again } : act);
  }
  return [...last.values()];
}

/** The notices that the entries may have hidden, or brought back. */
export async function readScopes(sql: Sql, entries: readonly LogEntry[]): Promise<Scope[]> {
  const facts = entries.flatMap(({ change }) => [
    ...(change.facts ?? []).filter(isEdgeFact),
    ...(change.imported ?? []),
  ]);
  const pairsOf = (type: EdgeFact) =>
    facts
      .filter(([found]) => found === type || found === `un${type}`)
      .map(([, owner, actor]) => ({ owner, actor }));
  const [blocks, follows, joins] = [pairsOf('block'), pairsOf('follow'), pairsOf('subscribe')];
  const targets = (pairs: typeof follows): bigint[] => pairs.map(({ actor }) => BigInt(actor));
  // A follow matters only where it opens posts. A later change of `protected` has its own review.
  const guarded = await readProtected(sql, targets(follows));
  const channels = await readChannels(sql, targets(joins));
  return [
    ...pairsOf('mute'),
    ...blocks.flatMap((pair) => [pair, { owner: pair.actor, actor: pair.owner }]),
    ...follows.filter(({ actor }) => guarded.has(BigInt(actor))),
    ...joins.flatMap(({ owner, actor }) => (channels.get(BigInt(actor))?.closed ? { owner } : [])),
    ...entries.flatMap(({ change: { standings = [] } }) => standings.map((actor) => ({ actor }))),
  ];
}
