import type { Answer, Api } from './api.js';
import { badge, element, find, prose, show, table, type Content } from './dom.js';
import { figure, megabytes, NO_VALUE, percent } from './format.js';
import { every, fill } from './refresh.js';

type CacheNode = Answer<'CacheNode'>;

const HEADS = ['Node', 'State', 'Pool', 'Memory', 'Hits', 'Items', 'Evicted'];

function row(node: CacheNode): Content[] {
  const { address, status, pool } = node;
  const facts = [
    element('code', '', address),
    badge(status === 'in' ? 'good' : 'bad', status),
    pool,
  ];
  if (node.error !== undefined)
    return [...facts, prose(node.error, 'bad'), NO_VALUE, NO_VALUE, NO_VALUE];
  const { usedBytes = 0, limitBytes = 0, hitRate = null, items = 0, evictions = 0 } = node;
  return [
    ...facts,
    `${megabytes(usedBytes)} of ${megabytes(limitBytes)} MB`,
    hitRate === null ? NO_VALUE : percent(hitRate),
    figure(items),
    figure(evictions),
  ];
}

export function watchNodes(api: Api): void {
  every(3, () =>
    fill('#nodes', api.json<{ nodes: CacheNode[] }>('cache/nodes'), ({ nodes }) =>
      show(find('#nodes .rows'), table(HEADS, nodes.map(row), 'No nodes.')),
    ),
  );
}
