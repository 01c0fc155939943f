import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Settings } from '../settings/schema.js';
import { addressArgument, pathArgument } from './syntax.js';

export interface NginxPaths {
  /** Takes nginx.pid, error.log and the temporary folder. */
  runDir: string;
  secretFile: string;
  /** The module's .so, for an nginx that was built without it. */
  modulePath?: string;
}

const templateUrl = new URL('../../conf/nginx.conf.template', import.meta.url);

const loopbackOfWildcard = new Map([
  ['0.0.0.0', '127.0.0.1'],
  ['::', '::1'],
]);

/** A whole nginx.conf. Throws, naming the setting, on a value that nginx could misread. */
export function renderNginxConfig(settings: Settings, paths: NginxPaths): string {
  const addressOf = (listener: 'api' | 'trust') => {
    const { host, port } = settings[listener];
    return addressArgument(listener, loopbackOfWildcard.get(host) ?? host, port);
  };
  const tempDir = pathArgument(join(paths.runDir, 'nginx-temp'));
  // A distribution's nginx has these too, with folders that only root may create.
  const otherProxies = paths.modulePath ? ['fastcgi', 'uwsgi', 'scgi'] : [];
  // A stream takes two connections, and one worker may get them all.
  const connections = Math.max(8192, 4096 + 2 * settings.stream.maxOpen);
  return fill(readFileSync(templateUrl, 'utf8'), {
    loadModule: paths.modulePath ? `load_module ${pathArgument(paths.modulePath)};` : '',
    workers: settings.nginx.workers,
    connections,
    openFiles: Math.max(16_384, connections + 128),
    streamTimeoutSeconds: 30 + 2 * settings.stream.heartbeatSeconds,
    pidFile: pathArgument(join(paths.runDir, 'nginx.pid')),
    errorLog: pathArgument(join(paths.runDir, 'error.log')),
    tempDir,
    otherTempPaths: otherProxies.map((name) => `${name}_temp_path ${tempDir};`).join('\n    '),
    listen: addressArgument('nginx', settings.nginx.host, settings.nginx.port),
    api: addressOf('api'),
    trust: addressOf('trust'),
    secretFile: pathArgument(paths.secretFile),
    reads: settings.reads,
    timeoutMs: settings.cache.timeoutMs,
    writeTimeoutMs: 8000 + 2 * (settings.trust.leaseMs + settings.cache.timeoutMs),
    maxStaleSeconds: settings.cache.maxStaleSeconds,
    localMb: settings.cache.localMb,
  });
}

// One pass, so that a value which looks like a placeholder stays as it is.
function fill(template: string, values: Record<string, string | number>): string {
  return template.replace(/\{\{(\w+)\}\}/g, (placeholder, name: string) => {
    const value = values[name];
    if (value === undefined) throw new Error(`the nginx template has an unknown ${placeholder}`);
    return String(value);
  });
}
