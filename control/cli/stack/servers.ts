// How to run memcached, the control service and nginx. The database has a file of its own.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { renderNginxConfig } from '../../api/nginx/render.js';
import { urlOf } from '../../base/settings/address.js';
import { isSettingVariable } from '../../base/settings/load.js';
import type { Settings } from '../../base/settings/schema.js';
import type { ChildSpec } from './child.js';
import { writePrivate } from '../../base/private-file.js';
import { writeJson, type StackPaths } from './directory.js';
import { exchange } from './ports.js';
import { findNginx, findProgram, isRoot, packageFile } from './programs.js';

export function prepareMemcached(logFolder: string, port: number, memoryMb: number): ChildSpec {
  return {
    name: `memcached on port ${port}`,
    command: findProgram(['memcached'], 'memcached'),
    args: [
      ...['-l', '127.0.0.1', '-p', `${port}`, '-U', '0', '-m', `${memoryMb}`],
      // Each client pipelines over one connection, so more threads would sit idle.
      ...['-t', '1'],
      ...(isRoot() ? ['-u', 'nobody'] : []),
    ],
    log: join(logFolder, 'memcached.log'),
    probe: () => exchange({ host: '127.0.0.1', port }, 'version\r\n'),
    readySeconds: 30,
    // It has nothing to save, and takes up to a second to notice a gentler signal.
    stopSignal: 'SIGKILL',
    stopSeconds: 5,
  };
}

export function prepareControl(paths: StackPaths, settings: Settings): ChildSpec {
  writeJson(paths.settings, settings);
  return {
    name: 'the control service',
    command: process.execPath,
    args: [packageFile('control/cli/skein.js'), 'serve', '--config', paths.settings],
    // The file already holds the variables' values, and `--set` must win over them.
    env: Object.fromEntries(Object.entries(process.env).filter(([n]) => !isSettingVariable(n))),
    log: join(paths.run, 'control.log'),
    async probe() {
      const signal = AbortSignal.timeout(2000);
      const response = await fetch(`${urlOf(settings.admin)}/readyz`, { signal });
      const body = await response.text();
      if (!response.ok) throw new Error(`/readyz answers ${response.status} ${body}`);
    },
    readySeconds: 120,
    stopSignal: 'SIGTERM',
    stopSeconds: 15,
  };
}

export function prepareNginx(paths: StackPaths, settings: Settings): ChildSpec {
  const config = renderNginxConfig(settings, {
    runDir: paths.run,
    secretFile: paths.secret,
    modulePath: settings.nginx.modulePath,
  });
  writePrivate(paths.secret, settings.secret);
  if (settings.secondarySecret === undefined) rmSync(paths.secondarySecret, { force: true });
  else writePrivate(paths.secondarySecret, settings.secondarySecret);
  writePrivate(paths.nginxConfig, config);
  return {
    name: 'nginx',
    command: findNginx(),
    args: ['-p', paths.run, '-c', paths.nginxConfig, '-e', paths.nginxLog, '-g', 'daemon off;'],
    log: paths.nginxLog,
    probe: () => exchange(settings.nginx, 'HEAD /hello HTTP/1.0\r\n\r\n'),
    readySeconds: 30,
    stopSignal: 'SIGQUIT',
    stopSeconds: 5,
  };
}
