import { once } from 'node:events';
import { spawn } from 'node:child_process';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { Child } from '../../dist/cli/stack/child.js';
import { readJson, stackPaths, writeJson } from '../../dist/cli/stack/directory.js';
import { endLeftovers, recordChildren } from '../../dist/cli/stack/leftovers.js';
import { scratchDirectory } from '../harness/scratch.js';
import { isAlive } from './run-up.js';

/** A shell script that is ready once it has printed "ready". */
function shellChild(script, overrides) {
  const log = join(scratchDirectory(), 'log');
  return new Child({
    name: 'the script',
    command: 'sh',
    args: ['-c', script],
    log,
    async probe() {
      if (!readFileSync(log, 'utf8').includes('ready')) throw new Error('still silent');
    },
    readySeconds: 30,
    stopSignal: 'SIGTERM',
    stopSeconds: 0.1,
    ...overrides,
  });
}

t.test('a child that cannot start says why', async (t) => {
  await t.rejects(shellChild('echo no disk >&2; exit 3').start(), /status 3 while.*\nno disk/);
  const absent = shellChild('', { command: join(scratchDirectory(), 'absent') });
  await t.rejects(absent.start(), /could not be run.*ENOENT/);
  const silent = shellChild('sleep 100', { readySeconds: 0.1 });
  await t.rejects(silent.start(), /not ready.*still silent/);
  await silent.stop();
});

t.test('a child that ignores its stop signal is killed', async (t) => {
  const child = shellChild('trap "" TERM; echo ready; sleep 1000');
  await child.start();
  await child.stop();
  t.notOk(isAlive(child.pid));
});

t.test("a stranger that was given a leftover's pid is spared", async (t) => {
  const paths = stackPaths(scratchDirectory());
  mkdirSync(paths.run);
  const sleeper = spawn('sleep', ['1000'], { detached: true, stdio: 'ignore' });
  t.teardown(() => sleeper.kill());
  await once(sleeper, 'spawn');
  recordChildren(paths, [sleeper.pid]);
  const record = readJson(paths.children);
  const [leader] = record.leaders;

  writeJson(paths.children, { ...record, leaders: [{ ...leader, startTime: 1 }] });
  t.equal(await endLeftovers(paths), 0, 'started at another time');
  writeJson(paths.children, { ...record, boot: 'an earlier one' });
  t.equal(await endLeftovers(paths), 0, 'recorded in another boot');
  t.ok(isAlive(sleeper.pid));

  writeJson(paths.children, record);
  t.equal(await endLeftovers(paths), 1, 'the true leftover is ended');
  t.notOk(isAlive(sleeper.pid));
});
