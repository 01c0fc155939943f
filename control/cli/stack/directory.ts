import { randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { writePrivate } from '../../base/private-file.js';
import { claim } from './claim.js';

export interface SiteInfo {
  url: string;
  /** The control service's own copy of the public API, past nginx. */
  apiUrl: string;
  adminUrl: string;
  trustAddress: string;
  mysqlSocket: string;
  memcached: string[];
  pids: { nginx: number; control: number; mysql: number; memcached: number[] };
}

/** What `stack.json` tells other programs about a running stack: one site, and a list of all. */
export interface StackInfo extends SiteInfo {
  adminToken: string;
  secret: string;
  sites: SiteInfo[];
}

/** What a stack remembers from one run to the next, beside its database. */
export interface StackState {
  secret: string;
  adminToken: string;
  /** True until a first start has finished, demo data included. */
  isNew: boolean;
  hasDemo: boolean;
  /** Each site's at the last start, to which bookmarks lead. */
  adminPorts?: number[];
}

export type StackPaths = ReturnType<typeof stackPaths>;

export function stackPaths(directory: string) {
  const root = resolve(directory);
  const run = join(root, 'run');
  return {
    root,
    info: join(root, 'stack.json'),
    state: join(root, 'state.json'),
    mysqlData: join(root, 'mysql'),
    otherSites: join(root, 'sites'),
    run,
    children: join(run, 'children.json'),
    settings: join(run, 'settings.json'),
    secret: join(run, 'secret'),
    secondarySecret: join(run, 'secondary-secret'),
    nginxConfig: join(run, 'nginx.conf'),
    nginxLog: join(run, 'error.log'),
  };
}

/** Sites count from 1. The first has the stack's directory, and each other a like one inside it. */
export const sitePaths = (stack: StackPaths, site: number) =>
  site === 1 ? stack : stackPaths(join(stack.otherSites, `${site}`));

export const writeJson = (file: string, value: unknown) =>
  writePrivate(file, `${JSON.stringify(value, null, 2)}\n`);

/** Undefined if there is no such file. */
export function readJson(file: string): unknown {
  try {
    return JSON.parse(readFileSync(file, 'utf8'));
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw new Error(`cannot read ${file}: ${(cause as Error).message}`, { cause });
  }
}

export const readInfo = (paths: StackPaths) => readJson(paths.info) as StackInfo | undefined;

export const readState = (paths: StackPaths) => readJson(paths.state) as StackState | undefined;

export function newState(): StackState {
  const random = () => randomBytes(32).toString('hex');
  return { secret: random(), adminToken: random(), isNew: true, hasDemo: false };
}

/** Creates the directory and claims it until the returned function is called. */
export async function claimDirectory(paths: StackPaths): Promise<() => void> {
  try {
    mkdirSync(paths.run, { recursive: true, mode: 0o700 });
  } catch (cause) {
    throw new Error(`cannot keep a stack in ${paths.root}: ${(cause as Error).message}`, { cause });
  }
  const { dev, ino } = statSync(paths.root, { bigint: true });
  const held = await claim(`stack-${dev}-${ino}`);
  if (!held) {
    throw new Error(`a stack is already running in ${paths.root}: stop it, or use another --dir`);
  }
  return () => held.close();
}
