import { connect } from 'node:net';

const SILENCE_MS = 10_000;

/** The node's own words. */
export class DumpRefused extends Error {
  /** Its one crawler is at other work. Otherwise it lists no keys at all, as under `-X`. */
  readonly busy = /^BUSY|try again/.test(this.message);
}

/** Every key of a node, some at a time. Only the text protocol can ask for them. */
export async function* dumpKeys(address: string, signal: AbortSignal): AsyncGenerator<string[]> {
  const { hostname, port } = new URL(`tcp://${address}`);
  const socket = connect({ host: hostname.replace(/^\[|\]$/g, ''), port: Number(port) });
  const failure = (cause: string) => new Error(`memcached at ${address}: ${cause}`);
  const stop = () => socket.destroy(failure('the listing of its keys was given up'));
  signal.addEventListener('abort', stop);
  socket.setTimeout(SILENCE_MS, stop).setEncoding('latin1');
  // `all` walks the LRU lists, and misses the items that move between them.
  socket.write('lru_crawler metadump hash\r\n');
  try {
    signal.throwIfAborted();
    let rest = '';
    for await (const text of socket as AsyncIterable<string>) {
      const lines = (rest + text).split(/\r?\n/);
      rest = lines.pop() ?? '';
      // The colon is the only character of Skein's keys that is escaped.
      yield lines.flatMap((line) => /^key=(\S+)/.exec(line)?.[1]?.replaceAll('%3A', ':') ?? []);
      const end = lines.find((line) => !line.startsWith('key='));
      if (end === 'END') return;
      if (end !== undefined) throw new DumpRefused(end);
    }
    throw failure('the connection was closed');
  } finally {
    signal.removeEventListener('abort', stop);
    socket.destroy();
  }
}
