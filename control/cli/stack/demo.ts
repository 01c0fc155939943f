// The same small, skewed follow graph and posts every time, written through the public API.
import { createHash } from 'node:crypto';
import { signToken } from '../../api/http/tokens.js';
import { slices } from '../../base/concurrency/batcher.js';
import { messageOf } from '../../base/errors.js';
import { SkeinClient, type FollowChange, type Status } from '../../client/index.js';
import type { StackInfo } from './directory.js';

const USERS = 2000;
const MOST_FRIENDS = 16;
const BATCH = 1000;
const POSTS = 300;
const TOPICS = ['tide tables', 'sourdough', 'night trains', 'bird song', 'old maps', 'chess'];
const NAMES = ['Ada', 'Bashir', 'Chidi', 'Dagny', 'Emeka', 'Farah', 'Goran', 'Hana', 'Ines', 'Jun'];

/** Nineteen digits, far above the ids of public data sets. A lower rank has more followers. */
const userId = (rank: number) => String(7_100_000_000_000_000_001n + BigInt(rank) * 1_000_003n);

/** The most followed user. */
export const DEMO_STAR = userId(0);

/** In [0, 1), and fixed by the label. */
const draw = (label: string) =>
  createHash('sha256').update(label).digest().readUInt32BE() / 2 ** 32;

/** Uniform in the logarithm of the rank, which gives Zipf's law. */
const popularRank = (label: string) => Math.floor(USERS ** draw(label)) - 1;

function* follows(): Generator<FollowChange> {
  // The star's home is the one to try, so it shows the named users.
  for (let rank = 1; rank < NAMES.length; rank++) {
    yield { action: 'create', source_id: DEMO_STAR, target_id: userId(rank) };
  }
  for (let rank = 0; rank < USERS; rank++) {
    const friends = 1 + Math.floor(draw(`friends ${rank}`) ** 2 * MOST_FRIENDS);
    for (let friend = 0; friend < friends; friend++) {
      const target = popularRank(`target ${rank} ${friend}`);
      if (target === rank) continue;
      yield { action: 'create', source_id: userId(rank), target_id: userId(target) };
    }
  }
}

/** The keys make a second run add nothing. */
function posts() {
  return Array.from({ length: POSTS }, (_, index) => ({
    user_id: userId(popularRank(`author ${index}`)),
    status: `Note ${index + 1}, on ${TOPICS[index % TOPICS.length] ?? ''}.`,
    idempotency_key: `demo ${index}`,
  }));
}

const QUESTION = {
  user_id: DEMO_STAR,
  status: 'Where shall we walk on Sunday?',
  idempotency_key: 'demo question',
};

function replies(questionId: string) {
  const texts = ['@demo_ada The coast path, early.', 'The old canal. Ask @demo_bashir the way.'];
  return texts.map((status, index) => ({
    user_id: userId(index + 1),
    status,
    in_reply_to_status_id: questionId,
    idempotency_key: `demo reply ${index}`,
  }));
}

async function writeDemo(service: SkeinClient): Promise<void> {
  const as = (rank: number) => service.with({ actingFor: userId(rank) });
  await Promise.all(
    NAMES.map((name, rank) =>
      // Prefixed, so that they take no name that the user's own data may bring.
      as(rank).updateProfile({ name, screen_name: `demo_${name.toLowerCase()}` }),
    ),
  );
  for (const changes of slices([...follows()], BATCH)) await service.changeFollows(changes);
  const question = (await service.postMany([...posts(), QUESTION])).at(-1) as Status;
  await service.postMany(replies(question.id));
  await as(3).repost(question.id);
}

/** Safe to repeat after an interruption. */
export async function seedDemo({ apiUrl, secret }: StackInfo, signal: AbortSignal): Promise<void> {
  const token = await signToken(secret, { service: true }, 3600);
  await writeDemo(new SkeinClient({ url: apiUrl, token, signal })).catch((cause: unknown) => {
    throw new Error(`could not write the demo data: ${messageOf(cause)}`, { cause });
  });
}
