// What one post and one follow cost each server, for the capacity model in docs/running/scale.md.
import { equal } from 'node:assert/strict';
import { range, succeeded } from '../harness/graph.js';
import { seededRandom } from '../harness/random.js';
import { startCpuMeter } from './rig/cpu.js';
import { figure, printReport, progress, whole } from './rig/report.js';
import { withStack } from './rig/session.js';
import { publish, whenDelivered } from './rig/timelines.js';

const USERS = 10_000;
const BATCH = 1000;
const WARM_UP_BATCHES = 20;
const BATCHES = 200;

function workloads(stack) {
  const random = seededRandom('units');
  const users = Array.from({ length: USERS }, random.id).map(String);
  const someUsers = () => range(0, BATCH).map(() => random.pick(users));
  const pairs = new Set();
  function newFollow(source_id) {
    const target_id = random.pick(users);
    const pair = `${source_id} ${target_id}`;
    if (target_id === source_id || pairs.has(pair)) return newFollow(source_id);
    pairs.add(pair);
    return { action: 'create', source_id, target_id };
  }
  async function follow() {
    const json = { changes: someUsers().map(newFollow) };
    succeeded(await stack.post('/1.1/friendships/batch.json', { as: 'service', json }));
  }
  // Posts come first, so that nobody has a follower to deliver to.
  return [
    { name: 'post', tables: ['posts', 'timelines'], send: () => publish(stack, someUsers()) },
    { name: 'follow', tables: ['entries'], send: follow },
  ];
}

/** Whole pages, with indexes. Either write makes two rows. */
async function tableBytes(stack, tables, writes) {
  let [bytes, rows] = [0, 0];
  for (const table of tables) {
    await stack.sql(`ANALYZE TABLE ${table}`);
    const [status] = await stack.sql('SHOW TABLE STATUS WHERE Name = ?', [table]);
    bytes += Number(status.Data_length) + Number(status.Index_length);
    rows += Number((await stack.sql(`SELECT COUNT(*) AS count FROM ${table}`))[0].count);
  }
  equal(rows, 2 * writes, 'every write must be stored');
  return bytes;
}

async function measure(stack, { name, tables, send }) {
  progress(`${name}s`);
  async function sendBatches(count) {
    for (let sent = 0; sent < count; sent++) await send();
    await whenDelivered(stack);
  }
  await sendBatches(WARM_UP_BATCHES);
  const meters = [stack.pids.control, stack.pids.mysql].map((pid) => startCpuMeter([pid]));
  await sendBatches(BATCHES);
  const cpuUs = meters.map((seconds) => (seconds() * 1e6) / (BATCHES * BATCH));
  const writes = (WARM_UP_BATCHES + BATCHES) * BATCH;
  return [name, ...[...cpuUs, (await tableBytes(stack, tables, writes)) / writes].map(figure)];
}

export async function run() {
  const rows = [];
  await withStack(async ({ stack }) => {
    for (const workload of workloads(stack)) rows.push(await measure(stack, workload));
  });
  printReport({
    title: 'Unit costs',
    headings: ['write', 'service CPU µs', 'database CPU µs', 'bytes in tables'],
    rows,
    note: `${whole(BATCHES * BATCH)} of each, in batches of ${whole(BATCH)}, among ${whole(USERS)} users.`,
  });
}
