import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { checkout } from '../harness/cli.js';
import { scratchDirectory } from '../harness/scratch.js';
import { freePort, startStack, until } from '../harness/stack.js';

const MIB = 2 ** 20;
const stack = await startStack(t);

/** A second service that logs every request to `output`. `limit` is a shell command to run first. */
async function serveLoggingTo(t, output, limit = 'true') {
  const port = await freePort();
  const set = [`api.port=${port}`, 'admin.port=0', 'trust.port=0', 'log.level=debug'];
  const command = [
    ...[process.execPath, `${checkout}control/cli/skein.js`, 'serve'],
    ...['--config', join(stack.dir, 'run/settings.json')],
    ...set.flatMap((one) => ['--set', one]),
  ];
  const stdio = ['ignore', output, output];
  const child = spawn('sh', ['-c', `${limit} && exec "$@"`, 'sh', ...command], { stdio });
  fs.closeSync(output);
  t.teardown(() => child.kill('SIGKILL'));

  async function ask(id = 'x'.repeat(128)) {
    const response = await fetch(`http://127.0.0.1:${port}/1.1/followers/ids.json?user_id=1`, {
      headers: { 'x-request-id': id },
      signal: AbortSignal.timeout(10_000),
    });
    await response.arrayBuffer();
    return response.status;
  }
  await until(ask, 'the service to answer');
  return {
    ask,
    /** Each logs some 300 bytes. Gives the statuses seen. */
    async askMany(count) {
      const statuses = new Set();
      for (let done = 0; done < count; done += 20) {
        const replies = await Promise.all(Array.from({ length: 20 }, () => ask()));
        for (const status of replies) statuses.add(status);
      }
      return [...statuses];
    },
    async stop() {
      child.kill('SIGTERM');
      return (await once(child, 'exit', { signal: AbortSignal.timeout(20_000) }))[0];
    },
  };
}

/** A pipe that nobody reads until `read` is called, which gives all that has come so far. */
function stalledPipe(t) {
  const path = join(scratchDirectory(), 'pipe');
  execFileSync('mkfifo', [path]);
  const reader = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  t.teardown(() => fs.closeSync(reader));
  const chunk = Buffer.alloc(MIB);
  let text = '';
  const read = () => (text += chunk.toString('utf8', 0, fs.readSync(reader, chunk)));
  return { output: fs.openSync(path, 'w'), read };
}

const linesOf = (text) =>
  text
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));

t.test('the service starts, answers and stops on a log disk that is full', async (t) => {
  const service = await serveLoggingTo(t, fs.openSync('/dev/full', 'w'));
  t.strictSame(await service.askMany(40), [200]);
  t.equal(await service.stop(), 0);
});

t.test('its log goes on once there is room, with the lines that waited', async (t) => {
  const file = join(scratchDirectory(), 'log');
  // Room for 32 KiB.
  const service = await serveLoggingTo(t, fs.openSync(file, 'a'), 'ulimit -f 64');
  t.strictSame(await service.askMany(140), [200]);
  await service.ask('while-full');
  const logged = () => fs.readFileSync(file, 'utf8').includes('while-full');
  t.equal(logged(), false);
  fs.truncateSync(file);
  await t.resolves(until(logged, 'the line that waited'));
});

t.test('it keeps only so much for a pipe that is not read', async (t) => {
  const { output, read } = stalledPipe(t);
  const service = await serveLoggingTo(t, output);
  t.strictSame(await service.askMany(5000), [200]);
  const { lost } = await until(() => linesOf(read()).find((line) => line.lost), 'the count');
  t.ok(lost > 0 && lost < 5000);
});

t.test('and does not wait for that pipe to stop', async (t) => {
  const service = await serveLoggingTo(t, stalledPipe(t).output);
  t.strictSame(await service.askMany(400), [200]);
  t.equal(await service.stop(), 0);
});

t.test("a stack bounds every server's log, and keeps the newest lines", async (t) => {
  const run = join(stack.dir, 'run');
  const logs = ['control.log', 'error.log', 'memcached.log', 'mysql.log'];
  const sizeOf = (name) => fs.statSync(join(run, name)).size;
  for (const round of ['first', 'second']) {
    for (const name of logs) {
      fs.appendFileSync(join(run, name), `${'filler\n'.repeat(2 * MIB)}${round}\n`);
    }
    await until(() => logs.every((name) => sizeOf(name) < MIB), 'the logs to be cut');
    for (const name of logs) {
      const older = fs.readFileSync(join(run, `${name}.1`), 'utf8');
      t.ok(older.length <= 10 * MIB && older.startsWith('filler\n'), `${name}.1 is whole lines`);
      t.ok(older.includes(`\n${round}\n`), 'and the newest');
    }
  }
  t.strictSame(
    fs.readdirSync(run).filter((name) => name.includes('.log')),
    logs.flatMap((name) => [name, `${name}.1`]),
  );

  await stack.kill('mysql');
  await until(() => stack.log('control').includes('is failing'), 'the service to log on');
  t.ok(sizeOf('control.log') < MIB, 'from the start of its file');
});
