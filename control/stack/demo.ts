// The same small, skewed follow graph every time, written through the public API.
import { createHash } from 'node:crypto';
import { signToken } from '../http/tokens.js';
import type { StackInfo } from './directory.js';

const USERS = 2000;
const MOST_FRIENDS = 16;
const BATCH = 1000;
const NAMES = ['Ada', 'Bashir', 'Chidi', 'Dagny', 'Emeka', 'Farah', 'Goran', 'Hana', 'Ines', 'Jun'];

/** Nineteen digits, far above the ids of public data sets. A lower rank has more followers. */
const userId = (rank: number) => 7_100_000_000_000_000_001n + BigInt(rank) * 1_000_003n;

/** The most followed user. */
export const DEMO_STAR = userId(0);

/** In [0, 1), and fixed by the label. */
const draw = (label: string) =>
  createHash('sha256').update(label).digest().readUInt32BE() / 2 ** 32;

function* follows() {
  for (let rank = 0; rank < USERS; rank++) {
    const friends = 1 + Math.floor(draw(`friends ${rank}`) ** 2 * MOST_FRIENDS);
    for (let friend = 0; friend < friends; friend++) {
      // Uniform in the logarithm of the rank, which gives Zipf's law.
      const target = Math.floor(USERS ** draw(`target ${rank} ${friend}`)) - 1;
      if (target === rank) continue;
      yield { action: 'create', source_id: `${userId(rank)}`, target_id: `${userId(target)}` };
    }
  }
}

/** Safe to repeat after an interruption. */
export async function seedDemo({ apiUrl, secret }: StackInfo, signal: AbortSignal): Promise<void> {
  const token = await signToken(secret, { service: true }, 3600);

  async function post(route: string, body: unknown, user?: bigint): Promise<void> {
    const response = await fetch(`${apiUrl}/1.1/${route}.json`, {
      method: 'POST',
      headers: {
        authorization: `Bearer ${token}`,
        'content-type': 'application/json',
        ...(user !== undefined && { 'x-skein-user': `${user}` }),
      },
      body: JSON.stringify(body),
      signal,
    });
    const reply = await response.text();
    if (!response.ok) throw new Error(`could not write the demo data (${route}): ${reply}`);
  }

  await Promise.all(
    NAMES.map((name, rank) => {
      // Prefixed, so that they take no name that the user's own data may bring.
      const profile = { name, screen_name: `demo_${name.toLowerCase()}` };
      return post('account/update_profile', profile, userId(rank));
    }),
  );
  const changes = [...follows()];
  for (let start = 0; start < changes.length; start += BATCH) {
    await post('friendships/batch', { changes: changes.slice(start, start + BATCH) });
  }
}
