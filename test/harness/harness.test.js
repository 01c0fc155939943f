import t from 'tap';
import { groupMembers, signalGroup } from '../../dist/cli/stack/process-group.js';
import { spawnProgram } from './cli.js';
import { unexpectedFaults } from './nginx-log.js';
import { seededRandom, startStack, until } from './stack.js';

t.test(
  "a stack's database is durable and private, and a crashed worker fails its test",
  async (t) => {
    const stack = await startStack(null);
    const [server] = await stack.sql(
      'SELECT @@innodb_flush_log_at_trx_commit AS flush, @@skip_networking AS private',
    );
    t.strictSame(server, { flush: '1', private: '1' });

    await stack.cache('set probe 0 0 1\r\nx');
    stack.freeze('memcached');
    const reply = stack.cache('get probe');
    stack.thaw('memcached');
    t.equal(await reply, 'VALUE probe 0 1\r\nx\r\nEND\r\n');
    await stack.kill('memcached');
    t.equal(await stack.cache('get probe'), 'END\r\n');

    const master = stack.pids.nginx;
    process.kill(groupMembers(master).find(({ pid }) => pid !== master).pid, 'SIGKILL');
    await until(() => stack.log('nginx').includes('exited on signal 9'));
    await t.rejects(stack.stop(), /nginx logged a fault:\n.*exited on signal 9/);
    stack.expectAlert(/exited on signal 9/);
    await t.resolves(stack.stop(), 'unless the test declared it');
  },
);

t.test('a frozen program ends with the test that started it', async (t) => {
  const script = `
    import { readFileSync } from 'node:fs';
    import { spawnProgram } from '${new URL('./cli.js', import.meta.url)}';
    const { child } = spawnProgram('bash', ['-c', 'trap exit TERM; echo; while :; do sleep 0.1; done'],
      { detached: true });
    child.stdout.once('data', () => {
      console.log(child.pid);
      child.kill('SIGSTOP');
      setInterval(() => readFileSync('/proc/' + child.pid + '/stat').includes(') T') && process.exit());
    });`;
  const test = spawnProgram(process.execPath, ['--input-type=module', '-e', script]);
  const frozen = Number((await test.finished).stdout);
  t.teardown(() => signalGroup(frozen, 'SIGKILL'));
  await t.resolves(until(() => groupMembers(frozen).length === 0, 'the frozen program to end'));
});

t.test("the sanitizers' reports count as faults", async (t) => {
  const faults = [
    '==7==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x1',
    'sk_page.c:1:2: runtime error: signed integer overflow',
  ];
  t.strictSame(unexpectedFaults(['[error] 1#1: timed out', ...faults].join('\n')), faults);
});

t.test('a seed fixes the sequence', async (t) => {
  const draws = (seed) => Array.from({ length: 1000 }, seededRandom(seed).id);
  t.strictSame(draws(1), draws(1));
  t.equal(new Set([...draws(1), ...draws(2)]).size, 2000);
});
