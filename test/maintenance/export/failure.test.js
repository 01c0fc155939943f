import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { fits } from '../../harness/assert.js';
import { scratchDirectory } from '../../harness/scratch.js';
import { startStack, until } from '../../harness/stack.js';

const stack = await startStack(t);

t.test('an export that fails part-way says so, and leaves the earlier file', async (t) => {
  const dir = scratchDirectory();
  const file = join(dir, 'backup');
  writeFileSync(file, 'good');
  const blocker = await stack.sqlConnection();
  await blocker.query('LOCK TABLES imported_posts WRITE');
  const run = stack.spawnCli(['export', file]);
  const { Id } = await until(async () =>
    (await stack.sql('SHOW PROCESSLIST')).find(({ Info }) => /imported_posts/.test(Info)),
  );
  await stack.sql(`KILL ${Id}`);
  await blocker.query('UNLOCK TABLES');
  blocker.release();
  fits(t, await run.finished, { code: 1, stderr: /backup was not written: lost the connection/ });
  t.strictSame(readdirSync(dir), ['backup']);
  t.equal(readFileSync(file, 'utf8'), 'good');
});
