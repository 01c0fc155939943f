import { Child } from '../../../dist/cli/stack/child.js';
import { DEFAULT_MYSQL_SIZES } from '../../../dist/cli/stack/mysql.js';
import { startStack } from '../../harness/stack.js';

const children = [];

process.on('exit', () => children.forEach((child) => child.kill()));

/** Runs `work(t)`, and then what it gave to `t.teardown`, so the harness takes `t` as a test. */
export async function withTeardown(work) {
  const stops = [];
  try {
    return await work({ teardown: (stop) => stops.push(stop) });
  } finally {
    for (const stop of stops.toReversed()) await stop();
  }
}

/**
 * Runs `work(session)` beside an empty stack with the settings of `skein up`, then stops it and
 * whatever else was started. A session has a test's `teardown`, so the harness takes it as one.
 */
export function withStack(work, stackOptions = {}) {
  return withTeardown(async ({ teardown }) => {
    async function startChild(spec) {
      const child = new Child({ readySeconds: 30, stopSignal: 'SIGTERM', stopSeconds: 5, ...spec });
      children.push(child);
      teardown(() => child.stop());
      await child.start();
      return child.pid;
    }

    const options = { mysqlSizes: DEFAULT_MYSQL_SIZES, ...stackOptions };
    return work({ stack: await startStack({ teardown }, options), teardown, startChild });
  });
}
