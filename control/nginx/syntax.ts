// The only ways in which outside text enters an nginx configuration.
import { isIPv6 } from 'node:net';
import { resolve } from 'node:path';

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
