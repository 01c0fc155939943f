import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { hostOf } from '../../base/settings/address.js';
import type { Settings } from '../../base/settings/schema.js';
import { corsDirectives } from './cors.js';
import { serverDirectives } from './locations.js';
import { rateLimitZone } from './rate-limit.js';
import { addressArgument, pathArgument } from './syntax.js';

interface NginxPaths {
  /** Takes nginx.pid, error.log and the temporary folder. */
  runDir: string;
  secretFile: string;
  /** The module's .so, for an nginx that was built without it. */
  modulePath?: string;
}

/** A whole nginx.conf, or a snippet to include in the block of that name. */
export const PARTS = ['whole', 'http', 'server'] as const;

export type Part = (typeof PARTS)[number];

/** Starts every rendering. Applying overwrites no file that lacks it. */
export const RENDERED_MARK = '# Rendered by Skein';

export const pidFileOf = ({ nginx }: Settings, { runDir }: NginxPaths): string =>
  nginx.pidFile ?? join(runDir, 'nginx.pid');

/** Throws, naming the setting, on a value that nginx could misread. */
export function renderNginxPart(settings: Settings, paths: NginxPaths, part: Part): string {
  const render = {
    whole: () => mainDirectives(settings, paths),
    http: () => httpDirectives(settings, paths),
    server: () => serverDirectives(settings, 'guest'),
  };
  const heading = `${RENDERED_MARK} from its settings. Edits are lost at the next rendering.`;
  return [heading, ...render[part](), ''].join('\n');
}

export const renderNginxConfig = (settings: Settings, paths: NginxPaths): string =>
  renderNginxPart(settings, paths, 'whole');

function mainDirectives(settings: Settings, paths: NginxPaths): string[] {
  const tempDir = pathArgument(join(paths.runDir, 'nginx-temp'));
  // A distribution's nginx has these too, with folders that only root may create.
  const otherProxies = paths.modulePath ? ['fastcgi', 'uwsgi', 'scgi'] : [];
  // A stream takes two connections, and one worker may get them all.
  const connections = Math.max(8192, 4096 + 2 * settings.stream.maxOpen);
  return fill('nginx.conf.template', {
    loadModule: paths.modulePath ? [`load_module ${pathArgument(paths.modulePath)};`] : [],
    workers: settings.nginx.workers,
    connections,
    openFiles: Math.max(16_384, connections + 128),
    pidFile: pathArgument(pidFileOf(settings, paths)),
    errorLog: pathArgument(join(paths.runDir, 'error.log')),
    tempDir,
    otherTempPaths: otherProxies.map((name) => `${name}_temp_path ${tempDir};`),
    http: httpDirectives(settings, paths),
    listen: addressArgument('nginx', settings.nginx.host, settings.nginx.port),
    server: serverDirectives(settings, 'owner'),
  });
}

function httpDirectives(settings: Settings, paths: NginxPaths): string[] {
  const addressOf = (listener: 'api' | 'trust') =>
    addressArgument(listener, hostOf(settings[listener]), settings[listener].port);
  return fill('nginx-http.conf.template', {
    api: addressOf('api'),
    trust: addressOf('trust'),
    secretFile: [
      paths.secretFile,
      ...(settings.secondarySecret === undefined ? [] : [settings.nginx.secondarySecretFile]),
    ]
      .map((file) => pathArgument(file))
      .join(' '),
    reads: settings.reads,
    timeoutMs: settings.cache.timeoutMs,
    maxStaleSeconds: settings.cache.maxStaleSeconds,
    localMb: settings.cache.localMb,
    rateLimitZone: rateLimitZone(settings.rateLimit),
    corsMaps: corsDirectives(settings.cors.origins, settings.nginx.prefix).maps,
  });
}

/**
 * A list stands for whole lines, at its placeholder's depth. One pass, so that a value which looks
 * like a placeholder stays as it is.
 */
function fill(template: string, values: Record<string, string | number | string[]>): string[] {
  const valueOf = (name: string) => {
    const value = values[name];
    if (value === undefined) throw new Error(`${template} has an unknown {{${name}}}`);
    return value;
  };
  const text = readFileSync(new URL(`../../../conf/${template}`, import.meta.url), 'utf8');
  return text
    .trimEnd()
    .split('\n')
    .flatMap((line) => {
      const [, indent = '', alone] = /^( *)\{\{(\w+)\}\}$/.exec(line) ?? [];
      if (alone) return [valueOf(alone)].flat().map((each) => `${indent}${each}`.trimEnd());
      return line.replace(/\{\{(\w+)\}\}/g, (_all, name: string) => String(valueOf(name)));
    });
}
