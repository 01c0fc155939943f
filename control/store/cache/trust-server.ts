import { createServer, type Server, type Socket } from 'node:net';
import type { Logger } from 'pino';
import type { Settings } from '../../base/settings/schema.js';
import type { Provider } from '../provider/provider.js';
import type { Trust } from './trust.js';

/** The module adds its protocol's version, its counts, and samples of what it was asked for. */
const POLL = /^get (skein:trust(\/v3)?((?:\/[\w:]+)*))$/;
/** Comes ahead of each poll, with the version of the keys that the module has. */
const KEYS_POLL = /^get (skein:keys\/(\d{1,20}))$/;
/** From a module that polls another service, with its cache format. */
const GREETING = /^get skein:(standby\/\d{1,3})$/;
/** For an older module. Given a state that it cannot read, version 1 would keep serving by its last. */
const NO_NODES = 'skein 1 1000 0\nreplicas 1\nnode none 127.0.0.1:1 1 3 0 out\n';
const NO_DATABASE = 'SERVER_ERROR the database is unavailable\r\n';
const LONGEST_LINE = 256;
const MOST_WAITING = 64;

type OnSample = (part: string) => void;

interface Sources {
  trust: Trust;
  provider?: Provider;
  cards: { layout: number };
  settings: Pick<Settings, 'ids' | 'reads' | 'cache' | 'auth'>;
  log: Logger;
}

/** As native/sk_cluster.h describes it. */
async function stateText({ trust, cards, settings }: Sources): Promise<string> {
  const { state, cluster, queue } = await trust.refresh();
  return [
    `skein 3 ${state.leaseMs} ${queue.watermark}`,
    `cards ${cards.layout}`,
    ...(settings.ids === 'text' ? ['ids text'] : []),
    `reads ${settings.reads}`,
    `stale ${settings.cache.maxStaleSeconds}`,
    `audience ${settings.auth.audience}`,
    cluster,
  ].join('\n');
}

/** As native/sk_provider.h describes it. It needs no database, so a key can end in an outage. */
function keysText({ provider }: Sources, held?: string): string {
  const { version = '0', lines = '' } = provider?.description ?? {};
  return `keys ${version}\n${version === held ? '' : lines}`;
}

const valueReply = (key: string, text: string): string =>
  `VALUE ${key} 0 ${text.length}\r\n${text}\r\nEND\r\n`;

function responder(sources: Sources, onSample: OnSample): (line: string) => Promise<string> {
  let warned = false;
  return async (line) => {
    const [, keysKey, held] = KEYS_POLL.exec(line) ?? [];
    if (keysKey !== undefined) return valueReply(keysKey, keysText(sources, held));
    const [, greeting] = GREETING.exec(line) ?? [];
    if (greeting !== undefined) {
      onSample(greeting);
      // It fails when a poll would, or nginx would log an outage's end at each greeting.
      return sources.trust.refresh().then(
        () => 'END\r\n',
        () => NO_DATABASE,
      );
    }
    const [, key, version, samples = ''] = POLL.exec(line) ?? [];
    if (key === undefined) return 'ERROR\r\n';
    for (const sample of samples.split('/').slice(1)) onSample(sample);
    const outdated = version === undefined && samples !== '';
    if (outdated) onSample('outdated');
    if (outdated && !warned) {
      warned = true;
      sources.log.warn('An older nginx module hands every page over to the service; upgrade it');
    }
    try {
      return valueReply(key, outdated ? NO_NODES : await stateText(sources));
    } catch {
      return NO_DATABASE;
    }
  };
}

function serve(respond: (line: string) => Promise<string>, socket: Socket): void {
  let unread = '';
  let waiting = 0;
  let written: Promise<unknown> = Promise.resolve();
  socket.setEncoding('latin1').on('error', () => socket.destroy());
  socket.on('data', (chunk: string) => {
    const lines = (unread + chunk).split('\r\n');
    unread = lines.pop() ?? '';
    waiting += lines.length;
    if (unread.length > LONGEST_LINE || waiting > MOST_WAITING || socket.writableNeedDrain) {
      socket.destroy();
      return;
    }
    for (const line of lines) {
      written = Promise.all([respond(line), written]).then(([reply]) => {
        waiting--;
        socket.write(reply);
      });
    }
  });
}

/** Serves the trust state as one memcached `get`, so that the module needs no HTTP client. */
export function createTrustServer(
  sources: Sources,
  onSample: OnSample,
): Server & { closeAllConnections(): void } {
  const respond = responder(sources, onSample);
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true, keepAlive: true }, (socket) => {
    sockets.add(socket.once('close', () => sockets.delete(socket)));
    serve(respond, socket);
  });
  return Object.assign(server, {
    closeAllConnections() {
      for (const socket of sockets) socket.destroy();
    },
  });
}
