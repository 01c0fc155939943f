// The only ways in which outside text enters an nginx configuration.
import { isIPv6 } from 'node:net';
import { resolve } from 'node:path';
import {
  isOrigin,
  isPrefix,
  isRange,
  ORIGIN_RULE,
  PREFIX_RULE,
} from '../../base/settings/gateway.js';

/** Absolute, so that nginx neither adds its prefix nor reads it as `syslog:` or `off`. */
export function pathArgument(path: string): string {
  if (/\p{Cc}/u.test(path)) {
    throw new Error(
      `nginx cannot use the path ${JSON.stringify(path)}: it has a control character`,
    );
  }
  return `"${resolve(path).replace(/["\\]/g, '\\$&')}"`;
}

export function addressArgument(setting: string, host: string, port: number): string {
  if (port === 0) {
    throw new Error(`${setting}.port is 0, but nginx needs a fixed port`);
  }
  if (isIPv6(host) && !host.includes('%')) return `[${host}]:${port}`;
  if (/^[A-Za-z0-9][A-Za-z0-9._-]*$/.test(host) && host.toLowerCase() !== 'unix') {
    return `${host}:${port}`;
  }
  throw new Error(`${setting}.host is not a host name or an IP address: ${JSON.stringify(host)}`);
}

export function prefixText(prefix: string): string {
  if (isPrefix(prefix)) return prefix;
  throw new Error(`the prefix must be ${PREFIX_RULE}, not ${JSON.stringify(prefix)}`);
}

/** A pattern, since a long plain key would overflow the buckets of a map's hash. */
export function originPattern(origin: string): string {
  if (isOrigin(origin)) return `"~^${literalPattern(origin)}$"`;
  throw new Error(`cors.origins takes ${ORIGIN_RULE}, not ${JSON.stringify(origin)}`);
}

export function rangeArgument(range: string): string {
  if (isRange(range)) return range;
  throw new Error(`rateLimit.exemptAddresses has no address in ${JSON.stringify(range)}`);
}

/** For a checked prefix or origin, in which no other character is special. */
export const literalPattern = (text: string): string => text.replace(/[.+[\]]/g, '\\$&');

export const block = (head: string, lines: string[]): string[] => [
  `${head} {`,
  ...lines.map((line) => line && `    ${line}`),
  '}',
];
