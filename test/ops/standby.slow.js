import { readFileSync, writeFileSync } from 'node:fs';
import t from 'tap';
import { addon } from '../../dist/base/addon.js';
import { stackPaths } from '../../dist/cli/stack/directory.js';
import { exchange } from '../../dist/cli/stack/ports.js';
import { startSecondService } from '../harness/more-processes.js';
import { freePort, startStack, until } from '../harness/stack.js';

const stack = await startStack(t);
const ask = (key) => exchange(stack.settings.trust, `get ${key}\r\n`);

t.test('a list named standby is not taken for a greeting', async (t) => {
  await ask(`skein:trust/v3/counts:${addon.format}${':0'.repeat(15)}/standby:99`);
  const { checks } = (await stack.admin.get('/admin/doctor')).json;
  t.equal(checks.find(({ name }) => name === 'cache-format').status, 'ok');
});

t.test('a service that only stands by judges nginx rightly', async (t) => {
  const ports = { 'admin.port': await freePort(), 'trust.port': await freePort() };
  await startSecondService(t, stack, ports);
  const whenBoth = (expected) =>
    until(async () => {
      const reply = await fetch(`http://127.0.0.1:${ports['admin.port']}/admin/doctor`, {
        headers: { authorization: `Bearer ${stack.adminToken}` },
      });
      const { checks } = await reply.json();
      const statusOf = (name) => checks.find((check) => check.name === name).status;
      return `${statusOf('nginx')} ${statusOf('cache-format')}` === expected;
    }, `the checks to be ${expected}`);

  await t.resolves(whenBoth('failed skipped'), 'while skein_control does not name it');

  const file = stackPaths(stack.dir).nginxConfig;
  const both = `${stack.trustAddress} 127.0.0.1:${ports['trust.port']}`;
  writeFileSync(file, readFileSync(file, 'utf8').replace(stack.trustAddress, both));
  process.kill(stack.pids.nginx, 'SIGHUP');
  await t.resolves(whenBoth('ok ok'), 'once it does');

  stack.freeze('nginx');
  t.teardown(() => stack.thaw('nginx'));
  await t.resolves(whenBoth('failed skipped'), 'when nginx falls silent');
});

t.test('a greeting fails when a poll would', async (t) => {
  const greet = () => ask(`skein:standby/${addon.format}`);
  t.equal(await greet(), 'END\r\n');
  await stack.sql('RENAME TABLE site_state TO hidden');
  t.match(await greet(), /^SERVER_ERROR/);
});
