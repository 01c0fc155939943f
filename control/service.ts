// The two processes: the service, which is the engine behind its three ports, and the worker.
import { once } from 'node:events';
import type { Server } from 'node:net';
import { createAdminApp } from './api/admin/app.js';
import { observe } from './api/http/observe.js';
import { createHttpServer, drain } from './api/http/server.js';
import { createPublicApp } from './api/public/app.js';
import { renderEvents } from './api/public/stream.js';
import { messageOf } from './base/errors.js';
import { addressOf } from './base/settings/address.js';
import type { Settings } from './base/settings/schema.js';
import { Streams } from './delivery/stream/streams.js';
import { createEngine } from './engine.js';
import { Evictions } from './ops/doctor/evictions.js';
import { createLog } from './ops/log.js';
import { Metrics } from './ops/metrics/metrics.js';
import { createTrustServer } from './store/cache/trust-server.js';
import { onceDatabaseAnswers } from './store/sql/patience.js';

const API_TIMEOUT_MS = 300_000;

export interface Running {
  /** A start that goes on in the background. If it fails, the process must be closed. */
  starting?: Promise<void>;
  close(): Promise<void>;
}

export async function startService(settings: Settings): Promise<Running> {
  const log = createLog(settings);
  const engine = createEngine(settings, log);
  const { broker, provider } = engine;
  const streams = new Streams(engine, renderEvents(engine));
  const metrics = new Metrics({ ...engine, streams });
  const api = createHttpServer(createPublicApp({ ...engine, streams }), API_TIMEOUT_MS);
  // No time limit: an import's upload may be of any size.
  const admin = createHttpServer(
    createAdminApp({ ...engine, metrics, evictions: new Evictions() }),
    0,
  );
  observe(api, 'api', metrics, log);
  observe(admin, 'admin', metrics, log);
  const trust = createTrustServer(engine, (part) => {
    if (!metrics.module.add(part)) engine.hot.noteName(part);
  });
  const stopping = new AbortController();
  let starting: Promise<void> | undefined;

  async function listen(server: Server, name: 'api' | 'admin' | 'trust'): Promise<void> {
    const { host, port } = settings[name];
    try {
      await once(server.listen({ host, port, backlog: 4096 }), 'listening');
    } catch (cause) {
      throw new Error(`Cannot listen on ${name}.port: ${messageOf(cause)}`, { cause });
    }
  }

  function announce(): void {
    log.info({ api: addressOf(settings.api), admin: addressOf(settings.admin) }, 'Skein is ready');
  }

  async function startBehindBroker(): Promise<void> {
    if (!(await onceDatabaseAnswers(engine.start, log, stopping.signal))) return;
    await provider?.join();
    await listen(trust, 'trust');
    await broker?.onEngineStarted();
    announce();
  }

  async function close(): Promise<void> {
    stopping.abort();
    streams.close();
    engine.changes.close();
    await Promise.all([drain(api), drain(admin), starting?.catch(() => undefined)]);
    trust.close().closeAllConnections();
    await provider?.stop();
    await engine.stop();
  }

  try {
    provider?.start();
    // Queued posts need no database, so with a broker the callers do not wait for it.
    if (broker) {
      await broker.startIntake();
    } else {
      await engine.start();
      await provider?.join();
      await listen(trust, 'trust');
    }
    await listen(api, 'api');
    await listen(admin, 'admin');
  } catch (error) {
    await close();
    throw error;
  }
  if (broker) starting = startBehindBroker();
  else announce();
  return { starting, close };
}

/** Fan-out and queued posts. */
export function startWorker(settings: Settings): Running {
  const log = createLog(settings);
  const always = { fanout: { enabled: true }, broker: { ...settings.broker, consume: true } };
  const engine = createEngine({ ...settings, ...always }, log);
  const stopping = new AbortController();

  async function start(): Promise<void> {
    const startEngine = () => engine.start({ asWorker: true });
    if (!(await onceDatabaseAnswers(startEngine, log, stopping.signal))) return;
    await engine.broker?.onEngineStarted();
    log.info('The fan-out worker is ready');
  }

  const starting = start();
  async function close(): Promise<void> {
    stopping.abort();
    await starting.catch(() => undefined);
    await engine.stop();
  }
  return { starting, close };
}
