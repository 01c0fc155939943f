import type { Api } from './api.js';
import { badge, element, find, prose, show, table, type Content } from './dom.js';
import { figure, megabytes, NO_VALUE, percent } from './format.js';
import { keepFilled } from './refresh.js';

type CacheNode = { address: string; status: string; pool: string } & (
  | { error: string }
  | {
      hitRate: number | null;
      items: number;
      evictions: number;
      usedBytes: number;
      limitBytes: number;
    }
);

const HEADS = ['Node', 'State', 'Pool', 'Memory', 'Hits', 'Items', 'Evicted'];

function row(node: CacheNode): Content[] {
  const { address, status, pool } = node;
  const facts = [
    element('code', '', address),
    badge(status === 'in' ? 'good' : 'bad', status),
    pool,
  ];
  if ('error' in node) return [...facts, prose(node.error, 'bad'), NO_VALUE, NO_VALUE, NO_VALUE];
  return [
    ...facts,
    `${megabytes(node.usedBytes)} of ${megabytes(node.limitBytes)} MB`,
    node.hitRate === null ? NO_VALUE : percent(node.hitRate),
    figure(node.items),
    figure(node.evictions),
  ];
}

export function watchNodes(api: Api): void {
  keepFilled('#nodes', 3, async () => {
    const { nodes } = await api.json<{ nodes: CacheNode[] }>('cache/nodes');
    show(find('#nodes .rows'), table(HEADS, nodes.map(row), 'No nodes.'));
  });
}
