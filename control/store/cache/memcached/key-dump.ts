import { connect } from 'node:net';
import { promisify } from 'node:util';
import { deflateRawSync, inflateRaw } from 'node:zlib';
import { hostAndPort } from './protocol.js';

const SILENCE_MS = 10_000;

/** In the node's own words, if it had any. */
export class DumpRefused extends Error {
  /** Its one crawler is at other work. Otherwise it lists no keys at all, as under `-X`. */
  readonly busy = /^BUSY|try again/.test(this.message);
}

/**
 * Every key of a node, some at a time. The whole list is fetched first: memcached holds locks while
 * it waits for the list's reader, so one that stopped to delete a key would hang the node.
 */
export async function* dumpKeys(address: string, signal: AbortSignal): AsyncGenerator<string[]> {
  for (const packed of await fetchKeys(address, signal)) {
    signal.throwIfAborted();
    const keys = await promisify(inflateRaw)(packed);
    // The colon is the only character of Skein's keys that is escaped.
    yield keys.toString().replaceAll('%3A', ':').split(' ');
  }
}

/** In pieces, compressed to about ten bytes a key. Only the text protocol can ask for them. */
async function fetchKeys(address: string, signal: AbortSignal): Promise<Buffer[]> {
  const socket = connect(hostAndPort(address));
  const failure = (cause: string) => new Error(`memcached at ${address}: ${cause}`);
  const stop = () => socket.destroy(failure('the listing of its keys was given up'));
  signal.addEventListener('abort', stop);
  socket.setTimeout(SILENCE_MS, stop).setEncoding('latin1');
  // `all` walks the LRU lists, and misses the items that move between them.
  socket.write('lru_crawler metadump hash\r\n');
  try {
    signal.throwIfAborted();
    const pieces: Buffer[] = [];
    let rest = '';
    for await (const text of socket as AsyncIterable<string>) {
      const received = rest + text;
      const lines = received.slice(0, received.lastIndexOf('\n') + 1);
      rest = received.slice(lines.length);
      const keys = lines.match(/^key=\S+/gm)?.map((field) => field.slice('key='.length));
      // Copied, since zlib's own buffer is mostly spare room.
      if (keys) pieces.push(Buffer.from(deflateRawSync(keys.join(' '), { level: 1 })));
      const [end] = /^(?!key=).+/m.exec(lines) ?? [];
      if (end === 'END') return pieces;
      if (end !== undefined) throw new DumpRefused(end);
    }
    if (socket.bytesRead === 0) throw new DumpRefused('it hangs up on the text protocol');
    throw failure('the connection was closed');
  } finally {
    signal.removeEventListener('abort', stop);
    socket.destroy();
  }
}
