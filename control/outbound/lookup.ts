import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import type { LookupFunction } from 'node:net';
import type { AddressPolicy } from './addresses.js';

/** A socket gets only addresses that passed, so a name cannot change between check and use. */
export function guardedLookup(policy: AddressPolicy): LookupFunction {
  // Look-ups run on a few threads: one slow name must not take them all.
  const underWay = new Map<string, Promise<LookupAddress[]>>();

  async function resolve(name: string): Promise<LookupAddress[]> {
    const found = await lookup(name, { all: true }).finally(() => underWay.delete(name));
    const refusals = found.map(({ address }) => policy.refusal(address));
    const allowed = found.filter((_, index) => !refusals[index]);
    if (allowed.length === 0) throw refusals[0] ?? new Error(`${name} has no address.`);
    return allowed;
  }

  return (name, options, callback) => {
    const resolving = underWay.get(name) ?? resolve(name);
    underWay.set(name, resolving);
    resolving.then(
      (addresses) => {
        const [{ address, family }] = addresses as [LookupAddress];
        if (options.all) callback(null, addresses);
        else callback(null, address, family);
      },
      (error: unknown) => {
        callback(error as Error, []);
      },
    );
  };
}
