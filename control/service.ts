import { once } from 'node:events';
import type { Server } from 'node:http';
import type { Server as NetServer } from 'node:net';
import { pino } from 'pino';
import { createAdminApp } from './admin/app.js';
import { createTrustServer } from './cache/trust-server.js';
import { Engine } from './engine.js';
import { messageOf } from './errors.js';
import { createPublicApp } from './http/app.js';
import { observe } from './http/observe.js';
import { createStreams } from './http/routes/stream.js';
import { createHttpServer } from './http/server.js';
import { Metrics } from './metrics/metrics.js';
import { addressOf } from './settings/address.js';
import type { Settings } from './settings/schema.js';

const DRAIN_MS = 10_000;

// A failed statement's text may hold a subscriber's secret, or a post.
const createLog = ({ log }: Settings) => pino({ level: log.level, redact: ['err.sql'] });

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

export async function startService(settings: Settings): Promise<{ close(): Promise<void> }> {
  const log = createLog(settings);
  const engine = new Engine(settings, log);
  const streams = createStreams(engine);
  const metrics = new Metrics(engine, streams);
  const api = createHttpServer(createPublicApp(engine, streams), 300_000);
  // No time limit: an import's upload may be of any size.
  const admin = createHttpServer(createAdminApp(engine, metrics), 0);
  observe(api, 'api', metrics, log);
  observe(admin, 'admin', metrics, log);
  const trust = createTrustServer(engine.trust, (part) => {
    if (!metrics.module.add(part)) engine.hot.noteName(part);
  });

  async function close(): Promise<void> {
    streams.close();
    await Promise.all([drain(api), drain(admin)]);
    trust.close().closeAllConnections();
    await engine.stop();
  }

  try {
    await engine.start();
    await listen(trust, 'trust', settings);
    await listen(api, 'api', settings);
    await listen(admin, 'admin', settings);
  } catch (error) {
    await close();
    throw error;
  }
  log.info({ api: addressOf(settings.api), admin: addressOf(settings.admin) }, 'Skein is ready');
  return { close };
}

/** Fan-out alone. It hears of posts only through the log, so it reads that more often. */
export async function startWorker(settings: Settings): Promise<{ close(): Promise<void> }> {
  const log = createLog(settings);
  const engine = new Engine({ ...settings, fanout: { enabled: true } }, log);
  await engine.start({ logPauseMs: 20 }).catch(async (error: unknown) => {
    await engine.stop();
    throw error;
  });
  log.info('The fan-out worker is ready');
  return { close: () => engine.stop() };
}
