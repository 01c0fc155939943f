// The counters are the server's, so they also count what the service does in the background. Each
// therefore waits until that is done, unless it is told to read `atOnce`.
import { queueOf } from './posts.js';
import { until } from './until.js';

const atRest = (stack) =>
  until(async () => {
    const { pending, notifications, paused } = await queueOf(stack);
    return (paused ? notifications : pending) === 0;
  }, 'fan-out and the notifier to rest');

/** The sum of the server's status counters whose names match the LIKE pattern. */
export async function sqlCounter(stack, pattern, { atOnce = false } = {}) {
  if (!atOnce) await atRest(stack);
  const rows = await stack.sql('SHOW GLOBAL STATUS LIKE ?', [pattern]);
  return rows.reduce((sum, row) => sum + Number(row.Value), 0);
}

export const rowsRead = (stack, options) => sqlCounter(stack, 'Handler\\_read\\_%', options);

/** Every read of a list or a timeline from SQL is one snapshot, which ends in a commit. */
export async function snapshotsTaken(stack) {
  // So does the turn in which the notifier passes entries that hold nothing for it.
  const passed = 'SELECT 1 FROM notifier_state n, log_head h WHERE n.seq = h.seq';
  await until(async () => (await stack.sql(passed)).length > 0, 'the notifier to pass the log');
  return sqlCounter(stack, 'Com\\_commit');
}

/** With those that MariaDB drops inside an index, which `rowsRead` leaves out. */
export const rowsExamined = async (stack, options) =>
  (await rowsRead(stack, options)) +
  (await sqlCounter(stack, 'Handler\\_icp\\_attempts', { atOnce: true }));

export const statementsRun = (stack, options) => sqlCounter(stack, 'Questions', options);
