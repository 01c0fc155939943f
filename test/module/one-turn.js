import { readFileSync } from 'node:fs';
import { until } from '../harness/until.js';

const ESTABLISHED = '01';

const stateOf = (pid) => /\) (\w)/.exec(readFileSync(`/proc/${pid}/stat`, 'latin1'))[1];

function connectionsWithUnreadBytes(port) {
  const local = `0100007F:${port.toString(16).toUpperCase().padStart(4, '0')}`;
  const rows = readFileSync('/proc/net/tcp', 'latin1').split('\n');
  const clients = rows
    .map((row) => row.trim().split(/\s+/))
    .filter(([, address, , state]) => address === local && state === ESTABLISHED)
    .filter(([, , , , queues]) => !queues.endsWith(':00000000'))
    .map(([, , client]) => client);
  // The table may repeat a row that moves while it is read.
  return new Set(clients).size;
}

/** Has the rig's worker find `count` reads of `page` in one turn. Gives {answers}, still to come. */
export async function readInOneTurn(rig, page, count) {
  const times = (action) => Promise.all(Array.from({ length: count }, action));
  const [worker] = rig.nginx.workers();
  // New connections would be accepted one to a turn.
  await times(() => rig.http.get('/hello'));
  // A worker stopped within a turn would end that turn with one of the reads.
  await until(() => stateOf(worker) === 'S', 'an idle worker');
  process.kill(worker, 'SIGSTOP');
  try {
    await until(() => stateOf(worker) === 'T', 'the worker to stop');
    const answers = times(() => rig.read(page));
    await until(() => connectionsWithUnreadBytes(rig.port) === count, 'every request');
    return { answers };
  } finally {
    process.kill(worker, 'SIGCONT');
  }
}
