// Plain http is safe from strangers only on the operator's own network.
import { lookup, type LookupAddress, type LookupAllOptions } from 'node:dns';
import { isIP, type LookupFunction } from 'node:net';
import { classOf, hostOf, RefusedAddress } from './addresses.js';

const NEARBY = ['loopback', 'private', 'uniqueLocal'];

export const NEARBY_RULE = 'plain http is for loopback and private addresses alone';

const isNearby = (address: string): boolean => NEARBY.includes(classOf(address));

/** False for plain http to a far address. A name can be judged only when it is resolved. */
export const maySpeak = (url: URL): boolean =>
  url.protocol === 'https:' || isIP(hostOf(url)) === 0 || isNearby(hostOf(url));

type LookupAll = (
  name: string,
  options: LookupAllOptions,
  callback: (error: NodeJS.ErrnoException | null, addresses: LookupAddress[]) => void,
) => void;

/** The system's look-up, which knows its search domains, less the far addresses. */
export const nearbyLookup =
  (lookupAll: LookupAll = lookup): LookupFunction =>
  (name, options, callback) => {
    lookupAll(name, { ...options, all: true }, (error, found) => {
      if (error) return callback(error, []);
      const addresses = found.filter(({ address }) => isNearby(address));
      const [first] = addresses;
      if (!first)
        callback(new RefusedAddress(`${name} is ${found[0]?.address}: ${NEARBY_RULE}`), []);
      else if (options.all) callback(null, addresses);
      else callback(null, first.address, first.family);
    });
  };
