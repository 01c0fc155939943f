import { attempt } from '../../store/log/commit.js';
import { halves } from '../../base/concurrency/batcher.js';
import { ApiError, unavailable } from '../../base/errors.js';
import type { Write } from '../../social/writes/write.js';
import { publishPosts, type Submission } from '../../social/posts/publish.js';
import type { Publisher } from '../../social/posts/publisher.js';
import { addTexts, readTexts } from '../../store/ids/table.js';
import { numberOfText, sameHash, type IdSort, type Texts } from '../../store/ids/text.js';
import { isBadRow } from '../../store/sql/failures.js';
import { readDatabaseId } from './database-id.js';
import type { Message } from './message.js';
import { readDecided, saveOutcomes, type PostOutcome } from './outcomes.js';

/** A process that was frozen for longer may hold messages whose outcomes have since been pruned. */
const LONGEST_HOLD_MS = 3_600_000;

interface Part {
  ticket: string;
  submissions: Submission[];
  texts: string[];
  refusal?: ApiError;
}

/**
 * One write for all the messages, so that none can commit without those before it. Under the log's
 * lock it skips each that has an outcome: whoever else holds the same messages stores nothing twice.
 */
function decide(messages: readonly Part[], heldSince: number, database: string): Write<number> {
  const parts = messages.map(({ ticket, submissions, texts, refusal }) => ({
    ticket,
    texts,
    refusal,
    ...publishPosts(submissions),
  }));
  const outcomes = new Map<string, PostOutcome>();
  let reached: string | undefined;
  let decided = new Set<string>();
  let stored: Texts = new Map();
  const isTaken = (text: string) => (stored.get(numberOfText(text)) ?? text) !== text;
  return {
    weight: parts.reduce((sum, part) => sum + (part.weight ?? 0), 0),
    authors: parts.flatMap((part) => part.authors ?? []),
    posts: parts.flatMap((part) => part.posts ?? []),
    shown: parts.flatMap((part) => part.shown ?? []),
    channels: parts.flatMap((part) => part.channels ?? []),
    externalIds: parts.flatMap((part) => part.externalIds ?? []),
    keys: parts.flatMap((part) => part.keys ?? []),
    pastTimes: parts.flatMap((part) => part.pastTimes ?? []),
    async read(sql) {
      outcomes.clear();
      [reached, stored, decided] = await Promise.all([
        readDatabaseId(sql),
        readTexts(sql, parts.flatMap((part) => part.texts).map(numberOfText)),
        readDecided(
          sql,
          parts.map((part) => part.ticket),
        ),
      ]);
    },
    apply(transaction) {
      if (reached !== database) throw unavailable('The database was replaced.');
      if (Date.now() - heldSince > LONGEST_HOLD_MS) throw unavailable('Held for too long.');
      for (const part of parts) {
        if (decided.has(part.ticket) || outcomes.has(part.ticket)) continue;
        const clash = part.texts.find(isTaken);
        const refusal = clash === undefined ? part.refusal : sameHash(clash);
        const outcome = refusal
          ? { refusal }
          : attempt(() => part.apply(transaction).map((post) => post.id));
        outcomes.set(part.ticket, outcome);
      }
      return outcomes.size;
    },
    async finish(sql) {
      await saveOutcomes(sql, outcomes);
      const posted = parts.filter(({ ticket }) => 'value' in (outcomes.get(ticket) ?? {}));
      await addTexts(
        sql,
        posted.flatMap((part) => part.texts),
      );
    },
  };
}

/** A message that SQL refuses is refused alone. Any other failure leaves the messages waiting. */
async function store(
  publisher: Publisher,
  parts: Part[],
  heldSince: number,
  database: string,
): Promise<number> {
  try {
    return await publisher.submit(decide(parts, heldSince, database));
  } catch (error) {
    if (!isBadRow(error)) throw error;
    if (parts.length === 1) {
      const refusal = new ApiError(500, 131, 'The database refused the post.');
      return publisher.submit(decide([{ ...(parts[0] as Part), refusal }], heldSince, database));
    }
    let stored = 0;
    for (const half of halves(parts)) stored += await store(publisher, half, heldSince, database);
    return stored;
  }
}

/** A service takes posts before it meets its database, and so before it is refused for its sort. */
function refusalOf({ posts, texts = [] }: Message, sort: IdSort): ApiError | undefined {
  const taken = texts.length > 0 ? 'text' : 'number';
  if (posts.length === 0 || taken === sort) return undefined;
  return new ApiError(
    500,
    131,
    `It was queued under ids=${taken}, but the database has ids=${sort}.`,
  );
}

/** Gives every message an outcome, in order, and tells how many had none. Safe to repeat. */
export async function storeMessages(
  { publisher, sort }: { publisher: Publisher; sort: IdSort },
  messages: readonly Message[],
  heldSince: number,
  database: string,
): Promise<number> {
  const all = await publisher.submissionsOf(messages.flatMap(({ posts }) => posts));
  let next = 0;
  const parts = messages.map((message) => {
    const { ticket, posts, texts = [] } = message;
    const refusal = refusalOf(message, sort);
    const submissions = all.slice(next, (next += posts.length));
    return { ticket, texts: refusal ? [] : texts, submissions, refusal };
  });
  return store(publisher, parts, heldSince, database);
}
