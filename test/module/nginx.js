import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Child } from '../../dist/cli/stack/child.js';
import { exchange } from '../../dist/cli/stack/ports.js';
import { findNginx } from '../../dist/cli/stack/programs.js';
import { spawnProgram } from '../harness/cli.js';
import { unexpectedFaults } from '../harness/nginx-log.js';

function prepare(dir, config) {
  const [file, log] = [join(dir, 'nginx.conf'), join(dir, 'error.log')];
  writeFileSync(file, config);
  return { log, args: ['-p', dir, '-c', file, '-e', log, '-g', 'daemon off;'] };
}

/** Runs `nginx -t`: {code, stderr}. A refusal leaks by nginx's design, so ASan is told not to mind. */
export const checkConfig = (dir, config) =>
  spawnProgram(findNginx(), ['-t', ...prepare(dir, config).args], {
    env: { ASAN_OPTIONS: 'detect_leaks=0' },
  }).finished;

/** Runs nginx until teardown, which fails if it logged an alert or a sanitizer report. */
export async function startNginx(t, dir, config, port) {
  const { log, args } = prepare(dir, config);
  const child = new Child({
    name: 'nginx',
    command: findNginx(),
    args,
    log,
    probe: () => exchange({ host: '127.0.0.1', port }, 'HEAD /hello HTTP/1.0\r\n\r\n'),
    readySeconds: 30,
    stopSignal: 'SIGQUIT',
    stopSeconds: 20,
  });
  const nginx = {
    log: () => readFileSync(log, 'utf8'),
    signal: (name) => process.kill(child.pid, name),
    stop: () => child.stop(),
    workers: () =>
      readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, 'utf8').match(/\d+/g) ?? [],
  };
  const endWithUs = () => child.kill();
  process.on('exit', endWithUs);
  t.teardown(async () => {
    await child.stop();
    process.off('exit', endWithUs);
    const faults = unexpectedFaults(nginx.log());
    if (faults.length > 0) throw new Error(`nginx logged a fault:\n${faults.join('\n')}`);
  });
  await child.start();
  return nginx;
}
