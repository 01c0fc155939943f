import { attempt } from '../changes/commit.js';
import { unavailable } from '../errors.js';
import type { PostWrite } from '../posts/commit.js';
import { publishPosts, type Submission } from '../posts/publish.js';
import type { Publisher } from '../posts/publisher.js';
import type { Message } from './message.js';
import { readDecided, saveOutcomes, type PostOutcome } from './outcomes.js';

/** A process that was frozen for longer may hold messages whose outcomes have since been pruned. */
const LONGEST_HOLD_MS = 3_600_000;

/**
 * One write for all the messages, so that none can commit without those before it. Under the log's
 * lock it skips each that has an outcome: whoever else holds the same messages stores nothing twice.
 */
function decide(
  messages: readonly { ticket: string; submissions: Submission[] }[],
  heldSince: number,
): PostWrite<number> {
  const parts = messages.map(({ ticket, submissions }) => ({
    ticket,
    ...publishPosts(submissions),
  }));
  const outcomes = new Map<string, PostOutcome>();
  let decided = new Set<string>();
  return {
    weight: parts.reduce((sum, part) => sum + part.weight, 0),
    authors: parts.flatMap((part) => part.authors),
    posts: parts.flatMap((part) => part.posts ?? []),
    shown: parts.flatMap((part) => part.shown ?? []),
    externalIds: parts.flatMap((part) => part.externalIds ?? []),
    keys: parts.flatMap((part) => part.keys ?? []),
    async prepare(sql) {
      outcomes.clear();
      decided = await readDecided(
        sql,
        parts.map((part) => part.ticket),
      );
    },
    apply(ledger) {
      if (Date.now() - heldSince > LONGEST_HOLD_MS) throw unavailable('Held for too long.');
      for (const part of parts) {
        if (decided.has(part.ticket) || outcomes.has(part.ticket)) continue;
        const outcome = attempt(() => part.apply(ledger).map((post) => post.id));
        outcomes.set(part.ticket, outcome);
      }
      return outcomes.size;
    },
    finish: (sql) => saveOutcomes(sql, outcomes),
  };
}

/** Gives every message an outcome, in order, and tells how many had none. Safe to repeat. */
export async function storeMessages(
  publisher: Publisher,
  messages: readonly Message[],
  heldSince: number,
): Promise<number> {
  const all = await publisher.submissionsOf(messages.flatMap(({ posts }) => posts));
  let next = 0;
  const parts = messages.map(({ ticket, posts }) => ({
    ticket,
    submissions: all.slice(next, (next += posts.length)),
  }));
  return publisher.submit(decide(parts, heldSince));
}
