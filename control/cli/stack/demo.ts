// The same small, skewed follow graph, posts, likes and channels every time, by the public API.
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
/** A protected account, beyond the ranks that the random follows reach. */
const PRIVATE_RANK = USERS;
const LIKERS = [1, 2, 4, 5];
const TAG = 'tag:walks';
const GROUP = 'group:ramblers';
const GROUP_MEMBERS = [0, 1, 2];
const LIST = { name: 'Walkers', mode: 'public' } as const;
const LIST_MEMBERS = [1, 2, 3];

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
  yield { action: 'create', source_id: DEMO_STAR, target_id: userId(PRIVATE_RANK) };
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

const PRIVATE_POST = {
  user_id: userId(PRIVATE_RANK),
  status: 'Only my followers can read this. Hello, @demo_ada.',
  idempotency_key: 'demo private',
};

const CHANNEL_POSTS = [
  // The star does not follow its author, so it comes by the tag alone.
  { user_id: userId(NAMES.length), status: 'Twelve miles along the ridge. #walks' },
  { user_id: userId(3), status: 'The ferry path is open again. #Walks' },
  { user_id: userId(1), status: 'Members only: we meet at the mill at nine.', channels: [GROUP] },
].map((post, index) => ({ ...post, idempotency_key: `demo channel ${index}` }));

/** Each answers the one before it. */
const THREAD = ['@demo_ada The coast path, early.', 'Too windy. The old canal, @demo_bashir?'];

async function writeList({ curatedLists }: SkeinClient): Promise<void> {
  // Making a list takes no idempotency key.
  const { lists } = await curatedLists.ownedBy().page();
  const { id } = lists.find(({ name }) => name === LIST.name) ?? (await curatedLists.create(LIST));
  await curatedLists.addMembers(id, LIST_MEMBERS.map(userId));
}

async function writeDemo(service: SkeinClient): Promise<void> {
  const as = (rank: number) => service.with({ actingFor: userId(rank) });
  await Promise.all(
    NAMES.map((name, rank) =>
      // Prefixed, so that they take no name that the user's own data may bring.
      as(rank).updateProfile({ name, screen_name: `demo_${name.toLowerCase()}` }),
    ),
  );
  await as(PRIVATE_RANK).updateProfile({ name: 'Kit', screen_name: 'demo_kit', protected: true });
  for (const changes of slices([...follows()], BATCH)) await service.changeFollows(changes);
  await service.channels.update(GROUP, { closed: true });
  await Promise.all([
    ...GROUP_MEMBERS.map((rank) => as(rank).channels.follow(GROUP)),
    as(0).channels.follow(TAG),
    writeList(as(0)),
  ]);
  const batch = [...posts(), ...CHANNEL_POSTS, PRIVATE_POST, QUESTION];
  const question = (await service.postMany(batch)).at(-1) as Status;
  let last = question;
  for (const [index, status] of THREAD.entries()) {
    const idempotency_key = `demo reply ${index}`;
    last = await as(index + 1).post({ status, in_reply_to_status_id: last.id, idempotency_key });
  }
  await Promise.all([
    as(1).follow(userId(PRIVATE_RANK)),
    as(3).repost(question.id),
    ...LIKERS.map((rank) => as(rank).react(question.id)),
    as(0).react(last.id),
  ]);
}

/** Safe to repeat after an interruption. */
export async function seedDemo({ apiUrl, secret }: StackInfo, signal: AbortSignal): Promise<void> {
  const token = await signToken(secret, { service: true }, 3600);
  await writeDemo(new SkeinClient({ url: apiUrl, token, signal })).catch((cause: unknown) => {
    throw new Error(`could not write the demo data: ${messageOf(cause)}`, { cause });
  });
}
