import { lookup } from 'node:dns/promises';
import { invalid, messageOf } from '../../../base/errors.js';
import { CACHE_NODE_RULE, parseCacheNode, POOLS } from '../../../base/settings/cache-node.js';
import { hostAndPort } from '../memcached/protocol.js';
import type { Cluster } from './cluster.js';
import { fingerprint, withSettings, type CacheSettings, type NodeSpec } from './state.js';

export async function resolveAddress(name: string): Promise<string> {
  const found = await lookup(hostAndPort(name).host, { all: true });
  // Sorted, so that every process picks the same address of a name that has several.
  const [first] = found.sort((a, b) => a.family - b.family || a.address.localeCompare(b.address));
  if (!first) throw new Error('it has no address');
  return (
    (first.family === 6 ? `[${first.address}]` : first.address) + name.slice(name.lastIndexOf(':'))
  );
}

export async function resolveNodes(texts: readonly string[]): Promise<NodeSpec[]> {
  const specs: NodeSpec[] = [];
  for (const text of texts) {
    const node = parseCacheNode(text);
    if (!node) throw invalid(`A cache node is ${CACHE_NODE_RULE}, not ${JSON.stringify(text)}.`);
    const { name } = node;
    const address = await resolveAddress(name).catch((error: unknown) => {
      throw invalid(`The cache node ${name} cannot be resolved: ${messageOf(error)}`);
    });
    if (specs.some((spec) => spec.address === address)) {
      throw invalid(`The cache node ${name} is listed twice.`);
    }
    specs.push({ ...node, address });
  }
  for (const pool of ['graph', 'timelines'] as const) {
    if (!specs.some(({ pools }) => pools & POOLS[pool]))
      throw invalid(`The ${pool} pool has no cache node.`);
  }
  return specs;
}

/** Resolves names only if the settings are new, so that a dead node's name cannot stop a restart. */
export async function applySettings(
  cluster: Cluster,
  texts: readonly string[],
  settings: CacheSettings,
): Promise<void> {
  const configured = fingerprint(
    texts.flatMap((text) => parseCacheNode(text) ?? []),
    settings,
  );
  await cluster.save(async (state) =>
    state?.configured === configured
      ? state
      : withSettings(state, await resolveNodes(texts), settings),
  );
}
