import type { LookupAddress } from 'node:dns';
import { Resolver } from 'node:dns/promises';
import { readFile } from 'node:fs/promises';
import { isIP, type LookupFunction } from 'node:net';
import pMemoize from 'p-memoize';
import { messageOf } from '../errors.js';
import type { AddressPolicy } from './addresses.js';

async function fromHostsFile(name: string): Promise<string[]> {
  const lines = (await readFile('/etc/hosts', 'latin1').catch(() => '')).toLowerCase().split('\n');
  const listed = lines.flatMap((line) => {
    const [address = '', ...names] = line.replace(/#.*/, '').trim().split(/\s+/);
    return names.includes(name) && isIP(address) ? address : [];
  });
  return listed.length === 0 && name === 'localhost' ? ['127.0.0.1', '::1'] : listed;
}

async function fromDns(resolver: Resolver, name: string): Promise<string[]> {
  const answers = await Promise.allSettled([resolver.resolve4(name), resolver.resolve6(name)]);
  const found = answers.flatMap((answer) => (answer.status === 'fulfilled' ? answer.value : []));
  const cause = answers[0].status === 'rejected' ? messageOf(answers[0].reason) : 'no record';
  if (found.length === 0) throw new Error(`${name} has no address: ${cause}`);
  return found;
}

/**
 * A socket gets only addresses that passed, so a name cannot change between check and use.
 * It asks DNS itself: the system's look-ups share two threads with those for the database, and
 * strangers' silent names would hold both.
 */
export function guardedLookup(
  policy: AddressPolicy,
  resolver = new Resolver({ timeout: 2000, tries: 2 }),
): LookupFunction {
  async function resolve(name: string): Promise<LookupAddress[]> {
    const listed = await fromHostsFile(name);
    const found = listed.length > 0 ? listed : await fromDns(resolver, name);
    const refusals = found.map((address) => policy.refusal(address));
    const allowed = found.filter((_, index) => !refusals[index]);
    if (allowed.length === 0) throw refusals[0] as Error;
    return allowed.map((address) => ({ address, family: isIP(address) }));
  }

  const resolveShared = pMemoize(resolve, { cache: false });
  return (name, options, callback) => {
    resolveShared(name).then(
      (addresses) => {
        const [{ address, family }] = addresses as [LookupAddress];
        if (options.all) callback(null, addresses);
        else callback(null, address, family);
      },
      (error: unknown) => callback(error as Error, []),
    );
  };
}
