export const POOLS = { graph: 1, timelines: 2, all: 3 } as const;
export const MOST_CACHE_NODES = 32;
export const CACHE_NODE_RULE =
  'HOST:PORT, then optionally weight=1..100 and pool=graph|timelines|all';

interface ConfiguredNode {
  name: string;
  weight: number;
  pools: number;
}

/** Reads `HOST:PORT weight=2 pool=graph`. Undefined if it breaks the rule. */
export function parseCacheNode(text: string): ConfiguredNode | undefined {
  const [name = '', ...options] = text.trim().split(/\s+/);
  const port = Number(
    /^(?:\[[0-9a-fA-F:.]{2,45}\]|[A-Za-z0-9._-]{1,253}):(\d{1,5})$/.exec(name)?.[1],
  );
  const node: ConfiguredNode = { name, weight: 1, pools: POOLS.all };
  for (const option of options) {
    const [, weight, pool] =
      /^(?:weight=([1-9]\d?|100)|pool=(graph|timelines|all))$/.exec(option) ?? [];
    if (weight !== undefined) node.weight = Number(weight);
    else if (pool !== undefined) node.pools = POOLS[pool as keyof typeof POOLS];
    else return undefined;
  }
  return port >= 1 && port <= 65535 ? node : undefined;
}
