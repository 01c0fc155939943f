import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';

type Address = ipaddr.IPv4 | ipaddr.IPv6;
type Range = [Address, number];

const GLOBAL_IPV6 = ipaddr.parseCIDR('2000::/3');
const NAT64 = ipaddr.parseCIDR('64:ff9b::/96');
const MAPPED_PREFIX_BITS = 96;

const within = (address: Address, range: Range): boolean =>
  address.kind() === range[0].kind() && address.match(range);

/** An address, or a range in CIDR notation. Undefined for anything else. */
export function parseRange(text: string): Range | undefined {
  const [, host = '', prefix] = /^([^/]+)(?:\/(\d{1,3}))?$/.exec(text) ?? [];
  if (isIP(host) === 0) return undefined;
  const width = isIP(host) === 4 ? 32 : 128;
  const address = ipaddr.process(host);
  const mapped = width === 128 && address.kind() === 'ipv4';
  const bits = Number(prefix ?? width);
  if (bits > width || (mapped && bits < MAPPED_PREFIX_BITS)) return undefined;
  return [address, mapped ? bits - MAPPED_PREFIX_BITS : bits];
}

/** `public`, or the kind of special address, such as `loopback`, `private` or `linkLocal`. */
export function classOf(text: string): string {
  const address = ipaddr.process(text);
  if (within(address, NAT64)) return classOf(address.toByteArray().slice(12).join('.'));
  const range = address.range();
  if (range !== 'unicast') return range;
  return address.kind() === 'ipv4' || within(address, GLOBAL_IPV6) ? 'public' : 'reserved';
}

/** Without the brackets of an IPv6 address. */
export const hostOf = (url: URL): string => url.hostname.replace(/^\[|\]$/g, '');

export class RefusedAddress extends Error {}

/** Decides where the service may connect on a stranger's word. */
export class AddressPolicy {
  private readonly allowed: Range[];

  constructor(allowed: readonly string[]) {
    this.allowed = allowed.map(parseRange).filter((range) => range !== undefined);
  }

  refusal(address: string): RefusedAddress | undefined {
    const kind = classOf(address);
    const parsed = ipaddr.process(address);
    if (kind === 'public' || this.allowed.some((range) => within(parsed, range))) return undefined;
    return new RefusedAddress(
      `The address ${address} is not public (${kind}), and is not listed in hub.allowAddresses.`,
    );
  }

  /** Judges a URL whose host is an address. A name can be judged only when it is resolved. */
  literalRefusal(url: URL): RefusedAddress | undefined {
    const host = hostOf(url);
    return isIP(host) === 0 ? undefined : this.refusal(host);
  }
}
