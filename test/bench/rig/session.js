import { Child } from '../../../dist/cli/stack/child.js';
import { DEFAULT_MYSQL_SIZES } from '../../../dist/cli/stack/mysql.js';
import { startStack } from '../../harness/stack.js';

const children = [];

process.on('exit', () => children.forEach((child) => child.kill()));

/**
 * Runs `work(session)` beside an empty stack with the settings of `skein up`, then stops it and
 * whatever else was started. A session has a test's `teardown`, so the harness takes it as one.
 */
export async function withStack(work, stackOptions = {}) {
  const stops = [];
  const teardown = (stop) => stops.push(stop);

  async function startChild(spec) {
    const child = new Child({ readySeconds: 30, stopSignal: 'SIGTERM', stopSeconds: 5, ...spec });
    children.push(child);
    teardown(() => child.stop());
    await child.start();
    return child.pid;
  }

  try {
    const options = { mysqlSizes: DEFAULT_MYSQL_SIZES, ...stackOptions };
    return await work({ stack: await startStack({ teardown }, options), teardown, startChild });
  } finally {
    for (const stop of stops.toReversed()) await stop();
  }
}
