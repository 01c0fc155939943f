// Checked reading, for any server of pages: {name, url, http, pids}, and `handedOver` if Skein.
import { until } from '../../harness/until.js';
import { drive } from './wrk.js';

const PARALLEL_READS = 8;
const MOST_HEADER_BYTES = 400;

/** Reads each request once. Returns the bodies in order. */
export async function readBodies(server, requests, parallel = PARALLEL_READS) {
  const bodies = [];
  const queue = requests.entries();
  async function reader() {
    for (const [index, { path, headers }] of queue) {
      const { status, text } = await server.http.get(path, { headers });
      if (status !== 200) throw new Error(`${server.name} answered ${path} with ${status}`);
      bodies[index] = text;
    }
  }
  await Promise.all(Array.from({ length: parallel }, reader));
  return bodies;
}

export async function compareBodies(server, requests, expected) {
  const bodies = await readBodies(server, requests);
  const wrong = bodies.findIndex((body, index) => body !== expected[index]);
  if (wrong >= 0) throw new Error(`${server.name} has another body for ${requests[wrong].path}`);
}

/** `drive`, which also throws unless nginx answered alone, with replies the size of `bodies`. */
export async function driveReads(server, file, bodies, options) {
  const before = server.handedOver?.();
  const turn = await drive(server, file, options);
  if (server.handedOver?.() !== before) {
    const count = server.handedOver() - before;
    throw new Error(`${server.name}: the control service answered ${count} of ${turn.requests}`);
  }
  const size = bodies.reduce((sum, { length }) => sum + length, 0) / bodies.length;
  // Replies cut short by the end of the turn add bytes, but are not counted.
  const most = (size + MOST_HEADER_BYTES) * 1.1;
  if (turn.replyBytes < size || turn.replyBytes > most) {
    throw new Error(`${server.name} sent ${turn.replyBytes} bytes a reply for bodies of ${size}`);
  }
  return turn;
}

/** Reads until the module answers a whole pass alone. Returns that pass's bodies. */
export function warmReads(skein, requests) {
  const pass = async () => {
    const before = skein.handedOver();
    const bodies = await readBodies(skein, requests);
    return skein.handedOver() === before && bodies;
  };
  return until(pass, 'the module to answer every page', { timeoutMs: 120_000 });
}
