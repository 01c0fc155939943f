import { read } from '../../harness/social.js';

export const CHANGES = '/1.1/changes.json';

export const pageAfter = (client, after, query) =>
  read(client, 'service', 'changes', { after, ...query });

export const now = async (client) => (await pageAfter(client)).next;

export const tryAfter = (client, after, query) =>
  client.get(CHANGES, { as: 'service', query: { after, ...query } });

/** Every change up to the head. */
export async function changesAfter(client, after, count) {
  const all = [];
  for (;;) {
    const { changes, next } = await pageAfter(client, after, { count });
    if (changes.length === 0) return all;
    all.push(...changes);
    after = next;
  }
}

export const withoutPositions = (changes) => changes.map(({ position: _, ...change }) => change);
