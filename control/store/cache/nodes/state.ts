import { randomBytes } from 'node:crypto';

export interface NodeSpec {
  /** As configured. It fixes the node's place on the ring. */
  name: string;
  /** The name resolved, so that nginx needs no DNS. */
  address: string;
  weight: number;
  pools: number;
}

export interface CacheNode extends NodeSpec {
  generation: string;
  status: 'in' | 'out' | 'gone';
  /** Rewritten by any process that still cannot reach the node. */
  complaint?: string;
}

/** A site's cache tier, stored in SQL. native/sk_cluster.h explains the statuses. */
export interface CacheState {
  nodes: CacheNode[];
  replicas: number;
  leaseMs: number;
  /** The settings last applied. Live changes last until the settings themselves change. */
  configured: string;
  /** The database server whose data the nodes hold. */
  server?: string;
  /** Set while a reader may still trust something that writers would now skip. */
  fence?: { id: string; waitMs: number };
  /** The present `describeCluster` and earlier ones, with the nodes that may hold their values. */
  layouts?: { cluster: string; addresses: string[] }[];
}

const MAX_NODES = 64;
/** A node that keeps failing adds a layout at each return, and every write reads the state. */
const MAX_EARLIER_LAYOUTS = 16;
/** Starts the `cluster` that stands for all the layouts up to the one which it goes on to describe. */
export const FORGOTTEN = 'up to\n';

const drawGeneration = (): string => String(randomBytes(8).readBigUInt64LE() >> 1n);

const renewed = (spec: NodeSpec, status: CacheNode['status']): CacheNode => ({
  name: spec.name,
  address: spec.address,
  weight: spec.weight,
  pools: spec.pools,
  generation: drawGeneration(),
  status,
});

export const members = (state: CacheState): CacheNode[] =>
  state.nodes.filter((node) => node.status !== 'gone');

function fenced(state: CacheState, earlier: CacheState = state): CacheState {
  const waitMs = Math.max(earlier.leaseMs, earlier.fence?.waitMs ?? 0);
  return { ...state, fence: { id: drawGeneration(), waitMs } };
}

function replaced(state: CacheState, node: CacheNode): CacheState {
  return { ...state, nodes: state.nodes.map((old) => (old.name === node.name ? node : old)) };
}

/** Makes every cached value unreachable. */
export const regenerated = (state: CacheState): CacheState =>
  fenced({ ...state, nodes: members(state).map((node) => renewed(node, node.status)) });

/** As `regenerated`. The fence also outlasts the `lateMs` for which others may use the old server. */
export const onServer = (state: CacheState, server: string, lateMs: number): CacheState =>
  fenced({ ...regenerated(state), server }, { ...state, leaseMs: state.leaseMs + lateMs });

/** Makes one node's values unreachable. */
export const withNodeEmptied = (state: CacheState, node: CacheNode): CacheState =>
  fenced(replaced(state, renewed(node, node.status)));

export function withNodeOut(state: CacheState, node: CacheNode, complaint: string): CacheState {
  const next = replaced(state, { ...node, status: 'out', complaint });
  return node.status === 'in' ? fenced(next) : next;
}

export function withNodeBack(state: CacheState, node: NodeSpec): CacheState {
  const next = replaced(state, renewed(node, 'in'));
  // Keys inherited from a removed node depend on their other replicas' generations too.
  return state.nodes.some(({ status }) => status === 'gone') ? fenced(next) : next;
}

export function withNodes(state: CacheState, specs: NodeSpec[], replicas: number): CacheState {
  const known = new Map(state.nodes.map((node) => [node.name, node]));
  const nodes = specs.map((spec) => {
    const node = known.get(spec.name);
    const stays = node && node.status !== 'gone' && node.address === spec.address;
    return stays ? node : renewed(spec, 'in');
  });
  const gone = state.nodes
    .filter((node) => !specs.some((spec) => spec.name === node.name))
    .map((node) => (node.status === 'gone' ? node : renewed(node, 'gone')));

  // These changes could hand a key back to a node that has missed its writes.
  const reshaped = specs.some((spec) => {
    const node = known.get(spec.name);
    return node && (node.weight !== spec.weight || node.pools !== spec.pools);
  });
  const noneStays = !nodes.some((node) => state.nodes.includes(node));
  const overfull = nodes.length + gone.length > MAX_NODES;
  if (reshaped || noneStays || overfull || replicas !== state.replicas) {
    return fenced({ ...state, replicas, nodes: specs.map((spec) => renewed(spec, 'in')) });
  }
  const all = [...nodes, ...gone];
  const same = all.every((node) => state.nodes.includes(node));
  return same ? state : fenced({ ...state, nodes: all });
}

export interface CacheSettings {
  replicas: number;
  leaseMs: number;
}

export const fingerprint = (
  nodes: readonly Omit<NodeSpec, 'address'>[],
  { replicas, leaseMs }: CacheSettings,
): string =>
  JSON.stringify([
    nodes.map(({ name, weight, pools }) => [name, weight, pools]),
    replicas,
    leaseMs,
  ]);

export function withSettings(
  state: CacheState | undefined,
  specs: NodeSpec[],
  settings: CacheSettings,
): CacheState {
  const { replicas, leaseMs } = settings;
  const configured = fingerprint(specs, settings);
  if (!state) {
    return { nodes: specs.map((spec) => renewed(spec, 'in')), replicas, leaseMs, configured };
  }
  if (state.configured === configured) return state;
  return fenced({ ...withNodes(state, specs, replicas), leaseMs, configured }, state);
}

export function describeCluster(state: CacheState): string {
  const lines = state.nodes.map(({ name, address, weight, pools, generation, status }) =>
    ['node', name, address, weight, pools, generation, status].join(' '),
  );
  return [`replicas ${state.replicas}`, ...lines, ''].join('\n');
}

/** Applied as the state is read, so that whatever replaces it remembers where its values lie. */
export function withLayoutNoted(state: CacheState): CacheState {
  const cluster = describeCluster(state);
  const addresses = state.nodes.flatMap(({ status, address }) => (status === 'in' ? address : []));
  let earlier = state.layouts?.filter((layout) => layout.cluster !== cluster) ?? [];
  if (earlier.length > MAX_EARLIER_LAYOUTS) {
    const holders = new Set(earlier.flatMap((layout) => layout.addresses));
    earlier = [{ cluster: FORGOTTEN + cluster, addresses: [...holders] }];
  }
  return { ...state, layouts: [...earlier, { cluster, addresses }] };
}
