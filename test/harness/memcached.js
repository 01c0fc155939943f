import { connect } from 'node:net';
import { Child } from '../../dist/cli/stack/child.js';
import { freePort } from '../../dist/cli/stack/ports.js';
import { prepareMemcached } from '../../dist/cli/stack/servers.js';
import { scratchDirectory } from './scratch.js';

/**
 * Sends text-protocol commands to HOST:PORT and returns the whole reply. Both are latin1 strings,
 * one character a byte; a command may also be a Buffer. The last CRLF is added if it is missing.
 */
export async function memcachedCommand(address, command) {
  const [host, port] = address.split(':');
  const text = command.toString('latin1');
  const socket = connect(Number(port), host);
  socket.write(`${text}${text.endsWith('\r\n') ? '' : '\r\n'}quit\r\n`, 'latin1');
  return Buffer.concat(await socket.toArray()).toString('latin1');
}

/** The server's `stats`, with numbers as numbers. */
export async function memcachedStats(address) {
  const lines = (await memcachedCommand(address, 'stats')).matchAll(/^STAT (\S+) (\S+)/gm);
  return Object.fromEntries([...lines].map(([, name, v]) => [name, isNaN(v) ? v : Number(v)]));
}

/** Every key the server holds. */
export async function memcachedKeys(address) {
  for (;;) {
    const dump = await dumpKeys(address);
    // The one crawler also runs by itself, to reap what has expired.
    if (dump.startsWith('BUSY')) continue;
    if (!dump.endsWith('END\r\n')) throw new Error(`memcached would not list keys: ${dump}`);
    return [...dump.matchAll(/^key=(\S+)/gm)].map(([, key]) => decodeURIComponent(key));
  }
}

async function dumpKeys(address) {
  const [host, port] = address.split(':');
  const socket = connect(Number(port), host);
  // The crawler refuses a pipelined command, so this cannot end with `quit`.
  socket.write('lru_crawler metadump hash\r\n');
  let dump = '';
  for await (const bytes of socket) {
    dump += bytes;
    if (/^(BUSY|\w*ERROR)/.test(dump) || dump.endsWith('END\r\n')) break;
  }
  return dump;
}

/** Deletes the keys that `isDoomed` picks, and gives how many of them were still there. */
export async function evictKeys(address, isDoomed) {
  const deletes = (await memcachedKeys(address)).filter(isDoomed).map((key) => `delete ${key}\r\n`);
  const reply = await memcachedCommand(address, deletes.join('') || 'version');
  return reply.split('DELETED').length - 1;
}

/** A memcached apart from any stack, stopped at teardown. Returns its HOST:PORT. */
export async function startMemcached(t, { memoryMb = 64, port, flags = [], probe } = {}) {
  port ??= await freePort();
  const spec = prepareMemcached(scratchDirectory(), port, memoryMb);
  if (probe) spec.probe = () => probe(`127.0.0.1:${port}`);
  const child = new Child({ ...spec, args: [...spec.args, ...flags] });
  const endWithUs = () => child.kill();
  process.on('exit', endWithUs);
  t.teardown(() => child.stop().finally(() => process.off('exit', endWithUs)));
  await child.start();
  return `127.0.0.1:${port}`;
}
