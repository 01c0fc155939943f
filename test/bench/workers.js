// Fan-out in one, two and four processes, each with a link to the cache of the same capped speed.
import { equal } from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { startProxy } from '../faults/proxy.js';
import { range } from '../harness/graph.js';
import { startMemcached } from '../harness/memcached.js';
import { startWorker } from '../harness/more-processes.js';
import { drained, pauseQueue, queueOf } from '../harness/posts.js';
import { seededRandom } from '../harness/random.js';
import { until } from '../harness/until.js';
import { startSkeinNginx } from './rig/nginx.js';
import { warmReads } from './rig/reads.js';
import { figure, printReport, progress, ratio, whole } from './rig/report.js';
import { interleave, timed } from './rig/rounds.js';
import { withStack, withTeardown } from './rig/session.js';
import { compareIds, homeRequest, importFollows, publish, whenDelivered } from './rig/timelines.js';

const COUNTS = [1, 2, 4];
const BYTES_PER_SECOND = 500_000;
const READERS = 4000;
const AUTHORS = range(1, 100);
const FOLLOWERS = 1000;
const DELIVERIES = AUTHORS.length * FOLLOWERS;
const WINDOW = 100;

/** The workers, and the bytes that they have sent through the relay. */
class Crew {
  sent = 0;
  #workers = [];

  constructor(session, relay) {
    this.session = session;
    relay.meddle = (peer, pieces) => {
      const worker = peer.side === 'service' && this.#workers.find(({ pid }) => peer.isFrom(pid));
      if (!worker) return undefined;
      const bytes = pieces.reduce((sum, { length }) => sum + length, 0);
      const now = performance.now();
      this.sent += bytes;
      worker.freeAt = Math.max(now, worker.freeAt) + (bytes / BYTES_PER_SECOND) * 1000;
      return sleep(worker.freeAt - now);
    };
  }

  async resize(count) {
    const { session } = this;
    for (const worker of this.#workers.splice(count)) await worker.stop('SIGTERM');
    while (this.#workers.length < count)
      this.#workers.push({ ...(await startWorker(session, session.stack)), freeAt: 0 });
    await until(async () => (await queueOf(session.stack)).workers.length === count);
  }
}

async function measure(session, relay, rounds) {
  const { stack } = session;
  const random = seededRandom('workers');
  // Ids with no variety in their low bits.
  const readers = range(1, READERS).map((n) => n * 4096);
  const audiences = AUTHORS.map(() => random.shuffled(readers).slice(0, FOLLOWERS));
  const crew = new Crew(session, relay);
  const skein = await startSkeinNginx(session);
  progress(`filling ${whole(READERS)} inboxes`);
  await publish(stack, Array(5).fill(AUTHORS).flat());
  const first = await startWorker(session, stack);
  await drained(stack);
  await importFollows(
    stack,
    AUTHORS.map((author, at) => [author, audiences[at]]),
  );
  await drained(stack);
  await first.stop('SIGTERM');
  const requests = readers.map((reader) => homeRequest(stack, reader, 5));
  await warmReads(skein, requests);
  const sets = audiences.map((audience) => new Set(audience));

  async function takeTurn({ count }) {
    progress(`${count} at work`);
    await crew.resize(count);
    await pauseQueue(stack);
    const ids = await publish(stack, AUTHORS);
    const [sent, rebuilds] = [crew.sent, skein.handedOver()];
    const { ms } = await timed(async () => {
      await stack.sql('UPDATE site_state SET paused = 0');
      await whenDelivered(stack);
    });
    const bytes = (crew.sent - sent) / DELIVERIES;
    const newest = (reader) => ids.filter((_, at) => sets[at].has(reader)).reverse();
    const pages = readers.map((reader) => newest(reader).slice(0, 5));
    await compareIds(skein, requests, pages);
    equal(skein.handedOver(), rebuilds, 'pages missed: a lost inbox, or a lapsed lease');
    const rate = (DELIVERIES / ms) * 1000;
    return { rate, bytes, busy: (rate * bytes) / (count * BYTES_PER_SECOND) };
  }
  const contenders = COUNTS.map((count) => ({ name: whole(count), count }));
  return interleave(contenders, rounds, takeTurn);
}

export async function run({ rounds = 2 } = {}) {
  const results = await withTeardown(async (t) => {
    // Growing inboxes leave pages behind in each slab class: 16 MB of them take over 60.
    const relay = await startProxy(t, await startMemcached(t, { memoryMb: 256 }));
    const set = {
      'fanout.enabled': false,
      'cache.nodes': relay.address,
      'cache.timeoutMs': 10_000,
      'timeline.window': WINDOW,
    };
    return withStack((session) => measure(session, relay, rounds), { set });
  });
  printReport({
    title: 'Workers',
    headings: ['workers', 'deliveries a second', 'bytes each', 'links busy', 'rate / one worker'],
    rows: results.map(({ name, rate, bytes, busy }) => [
      name,
      whole(rate),
      figure(bytes),
      `${whole(100 * busy)}%`,
      ratio(rate, results[0].rate),
    ]),
    note:
      `Medians of ${rounds} turns of ${whole(DELIVERIES)} deliveries. Each worker may send the ` +
      `cache ${whole(BYTES_PER_SECOND)} bytes a second.`,
  });
}
