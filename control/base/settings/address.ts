export interface Listener {
  host: string;
  port: number;
}

const LOOPBACK_FOR_WILDCARD = new Map([
  ['0.0.0.0', '127.0.0.1'],
  ['::', '::1'],
]);

/** The host by which a client on this machine reaches the listener. */
export const hostOf = ({ host }: Listener) => LOOPBACK_FOR_WILDCARD.get(host) ?? host;

export function addressOf(listener: Listener): string {
  const host = hostOf(listener);
  return `${host.includes(':') ? `[${host}]` : host}:${listener.port}`;
}

export const urlOf = (listener: Listener) => `http://${addressOf(listener)}`;
