import { once } from 'node:events';
import type { Server } from 'node:http';
import type { Server as NetServer } from 'node:net';
import { pino, type Logger } from 'pino';
import { createAdminApp } from './api/admin/app.js';
import { Broker } from './delivery/broker/broker.js';
import { KnownDatabase } from './delivery/broker/database-id.js';
import { createTrustServer } from './store/cache/trust-server.js';
import { Engine } from './engine.js';
import { messageOf } from './base/errors.js';
import { createPublicApp } from './api/public/app.js';
import { observe } from './api/http/observe.js';
import { renderEvents } from './api/public/stream.js';
import { Streams } from './delivery/stream/streams.js';
import { createHttpServer } from './api/http/server.js';
import { LogOutput } from './ops/log.js';
import { Metrics } from './ops/metrics/metrics.js';
import { addressOf } from './base/settings/address.js';
import type { Settings } from './base/settings/schema.js';
import { logMovesTo } from './store/sql/failover/moves.js';
import { onceDatabaseAnswers } from './store/sql/patience.js';

const DRAIN_MS = 10_000;

export interface Running {
  /** A start that goes on in the background. If it fails, the process must be closed. */
  starting?: Promise<void>;
  close(): Promise<void>;
}

function createLog(settings: Settings): Logger {
  const output = new LogOutput((lost) => log.error({ lost }, 'Lines of this log were dropped'));
  // A failed statement's text may hold a subscriber's secret, or a post.
  const log: Logger = pino({ level: settings.log.level, redact: ['err.sql'] }, output);
  logMovesTo(log);
  return log;
}

/** Undefined if none is set. */
function createBroker({ settings, database, publisher, replica, log }: Engine): Broker | undefined {
  const { url } = settings.broker;
  if (url === undefined) return undefined;
  const known = new KnownDatabase(database.upkeep, settings, log);
  const checkWritable = () => replica?.checkWritable();
  const destination = { writes: database.writes, publisher, checkWritable };
  return new Broker({ ...settings.broker, url }, known, destination, log);
}

async function listen(server: NetServer, name: 'api' | 'admin' | 'trust', settings: Settings) {
  const { host, port } = settings[name];
  try {
    await once(server.listen({ host, port, backlog: 4096 }), 'listening');
  } catch (cause) {
    throw new Error(`Cannot listen on ${name}.port: ${messageOf(cause)}`, { cause });
  }
}

/** Lets the requests under way finish, for a while. */
async function drain(server: Server): Promise<void> {
  const sweep = setInterval(() => {
    server.closeIdleConnections();
  }, 50);
  const deadline = setTimeout(() => {
    server.closeAllConnections();
  }, DRAIN_MS);
  await new Promise((resolve) => server.close(resolve));
  clearInterval(sweep);
  clearTimeout(deadline);
}

export async function startService(settings: Settings): Promise<Running> {
  const log = createLog(settings);
  const engine = new Engine(settings, log);
  const streams = new Streams(engine, renderEvents(engine.users));
  const broker = createBroker(engine);
  const metrics = new Metrics({ ...engine, streams, broker });
  const api = createHttpServer(createPublicApp({ ...engine, streams, broker }), 300_000);
  // No time limit: an import's upload may be of any size.
  const admin = createHttpServer(createAdminApp({ ...engine, metrics, broker }), 0);
  observe(api, 'api', metrics, log);
  observe(admin, 'admin', metrics, log);
  const trust = createTrustServer(engine, (part) => {
    if (!metrics.module.add(part)) engine.hot.noteName(part);
  });

  const stopping = new AbortController();
  let starting: Promise<void> | undefined;

  async function close(): Promise<void> {
    stopping.abort();
    streams.close();
    await Promise.all([drain(api), drain(admin), starting?.catch(() => undefined)]);
    trust.close().closeAllConnections();
    await broker?.stop();
    await engine.stop();
  }

  async function listenToCallers(): Promise<void> {
    await listen(api, 'api', settings);
    await listen(admin, 'admin', settings);
  }

  function announce(): void {
    log.info({ api: addressOf(settings.api), admin: addressOf(settings.admin) }, 'Skein is ready');
  }

  async function startBehind(listening: Broker): Promise<void> {
    if (!(await onceDatabaseAnswers(() => engine.start(), log, stopping.signal))) return;
    await listen(trust, 'trust', settings);
    await listening.onEngineStarted();
    announce();
  }

  try {
    if (broker) {
      // Queued posts need no database, so they do not wait for it.
      await broker.startIntake();
      await listenToCallers();
      starting = startBehind(broker);
    } else {
      await engine.start();
      await listen(trust, 'trust', settings);
      await listenToCallers();
      announce();
    }
  } catch (error) {
    await close();
    throw error;
  }
  return { starting, close };
}

/** Fan-out and queued posts. It hears of other posts only by the log, so reads that more often. */
export function startWorker(settings: Settings): Running {
  const log = createLog(settings);
  const always = { fanout: { enabled: true }, broker: { ...settings.broker, consume: true } };
  const engine = new Engine({ ...settings, ...always }, log);
  const broker = createBroker(engine);
  const stopping = new AbortController();

  async function start(): Promise<void> {
    const startEngine = () => engine.start({ logPauseMs: 20 });
    if (!(await onceDatabaseAnswers(startEngine, log, stopping.signal))) return;
    await broker?.onEngineStarted();
    log.info('The fan-out worker is ready');
  }

  const starting = start();
  async function close(): Promise<void> {
    stopping.abort();
    await starting.catch(() => undefined);
    await broker?.stop();
    await engine.stop();
  }
  return { starting, close };
}
