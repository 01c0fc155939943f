import { lookup } from 'node:dns/promises';
import { invalid, messageOf } from '../errors.js';
import type { NodeSpec } from './state.js';

const ALL_POOLS = 3;

export async function resolveAddress(name: string): Promise<string> {
  const colon = name.lastIndexOf(':');
  const found = await lookup(name.slice(0, colon).replace(/^\[|\]$/g, ''), { all: true });
  // Sorted, so that every process picks the same address of a name that has several.
  const [first] = found.sort((a, b) => a.family - b.family || a.address.localeCompare(b.address));
  if (!first) throw new Error('it has no address');
  return (first.family === 6 ? `[${first.address}]` : first.address) + name.slice(colon);
}

export async function resolveNodes(names: readonly string[]): Promise<NodeSpec[]> {
  const specs: NodeSpec[] = [];
  for (const name of names) {
    const address = await resolveAddress(name).catch((error: unknown) => {
      throw invalid(`The cache node ${name} cannot be resolved: ${messageOf(error)}`);
    });
    if (specs.some((spec) => spec.address === address)) {
      throw invalid(`The cache node ${name} is listed twice.`);
    }
    specs.push({ name, address, weight: 1, pools: ALL_POOLS });
  }
  return specs;
}
