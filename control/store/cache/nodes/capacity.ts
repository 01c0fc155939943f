import { messageOf } from '../../../base/errors.js';
import { POOLS } from '../../../base/settings/cache-node.js';
import type { Links } from '../memcached/link.js';
import { members, type CacheNode, type CacheState } from './state.js';

export type PoolName = 'graph' | 'timelines';

const POOL_NAMES: PoolName[] = ['graph', 'timelines'];
const MEGABYTE = 2 ** 20;

/** Our names for memcached's own counters, which run from its start. */
const STATS = {
  hits: 'get_hits',
  misses: 'get_misses',
  evictions: 'evictions',
  items: 'curr_items',
  usedBytes: 'bytes',
  limitBytes: 'limit_maxbytes',
} as const;

type Figures = Record<keyof typeof STATS, number>;

function figuresFrom(read: (name: keyof Figures) => number) {
  const names = Object.keys(STATS) as (keyof Figures)[];
  const figures = Object.fromEntries(names.map((name) => [name, read(name)])) as Figures;
  const gets = figures.hits + figures.misses;
  return { hitRate: gets > 0 ? figures.hits / gets : null, ...figures };
}

async function nodeReport(links: Links, { name, address, status, weight, pools }: CacheNode) {
  const pool = Object.entries(POOLS).find(([, mask]) => mask === pools)?.[0] as keyof typeof POOLS;
  const facts = { address: name, status, weight, pool };
  try {
    const stats = await links.to(address).stats();
    return { ...facts, ...figuresFrom((figure) => Number(stats.get(STATS[figure]) ?? 0)) };
  } catch (error) {
    return { ...facts, error: messageOf(error) };
  }
}

/** `needs` is what one copy of each pool's data would take. */
export async function cacheReport(
  links: Links,
  state: CacheState,
  needs: Record<PoolName, number>,
) {
  const nodes = await Promise.all(members(state).map((node) => nodeReport(links, node)));
  const advice = nodes
    .filter(({ status }) => status === 'out')
    .map((node) => {
      const cause = 'error' in node ? ` (${node.error})` : '';
      return `${node.address} is out${cause}. It returns by itself once it answers as it should.`;
    });

  const poolReport = (name: PoolName) => {
    const own = nodes.filter(({ pool }) => pool === name || pool === 'all');
    const sum = (figure: keyof Figures): number =>
      own.reduce((total, node) => total + ('error' in node ? 0 : node[figure]), 0);
    return {
      nodes: own.map(({ address }) => address),
      shared: own.some(({ pool }) => pool === 'all'),
      ...figuresFrom(sum),
      neededBytes: needs[name] * Math.min(state.replicas, own.length),
    };
  };
  const pools = { graph: poolReport('graph'), timelines: poolReport('timelines') };

  for (const name of POOL_NAMES) {
    const { neededBytes, limitBytes, evictions, shared } = pools[name];
    if (neededBytes > limitBytes) {
      const short = Math.ceil((neededBytes - limitBytes) / MEGABYTE);
      advice.push(`The ${name} pool would need ${short} MB more to hold all its data.`);
    }
    if (name === 'graph' && shared && evictions > 0) {
      advice.push('Timelines can evict graph data. To prevent it, give each pool its own nodes.');
    }
  }
  return { replicas: state.replicas, nodes, pools, advice };
}
