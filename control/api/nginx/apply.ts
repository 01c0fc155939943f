import { execFile } from 'node:child_process';
import * as fs from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { messageOf } from '../../base/errors.js';
import type { Settings } from '../../base/settings/schema.js';
import { findMaster, reload } from './master.js';
import { pidFileOf, RENDERED_MARK, renderNginxPart, type Part } from './render.js';

const TEST_MS = 30_000;

interface Swap {
  file: string;
  text: string;
  /** Undefined if there was no such file. */
  previous: string | undefined;
}

function planSwap(settings: Settings, part: Part, path: string): Swap {
  const exists = fs.existsSync(path);
  const file = exists ? fs.realpathSync(path) : resolve(path);
  const previous = exists ? fs.readFileSync(file, 'utf8') : undefined;
  if (previous?.trim() && !previous.startsWith(RENDERED_MARK)) {
    const cure = part === 'whole' ? 'Set nginx.snippetDir to join it' : 'Move it away';
    throw new Error(`${file} was not rendered by Skein, so it is left alone. ${cure}`);
  }
  return { file, previous, text: renderNginxPart(settings, settings.nginx, part) };
}

/** By rename, so that nginx never reads half a file. `check` may still refuse the draft. */
async function replace(file: string, text: string, check?: (draft: string) => Promise<void>) {
  const draft = `${file}.${process.pid}.new`;
  const mode = fs.statSync(file, { throwIfNoEntry: false })?.mode ?? 0o644;
  try {
    fs.writeFileSync(draft, text, { mode, flush: true });
    await check?.(draft);
    fs.renameSync(draft, file);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

async function testConfig(binary: string, args: string[]): Promise<void> {
  try {
    await promisify(execFile)(binary, ['-t', '-e', 'stderr', ...args], { timeout: TEST_MS });
  } catch (cause) {
    const reason = (cause as { stderr?: string }).stderr?.trim() || messageOf(cause);
    throw new Error(`nginx -t failed: ${reason}`, { cause });
  }
}

/** Renders, tests, swaps in and reloads. On any failure the files are as they were. One at a time. */
export async function applyNginxConfig(settings: Settings) {
  const { binary, configFile, snippetDir, runDir } = settings.nginx;
  if (!binary || !configFile) {
    throw new Error('Applying needs the settings nginx.binary and nginx.configFile');
  }
  const master = findMaster(pidFileOf(settings, settings.nginx));
  const swaps = snippetDir
    ? (['http', 'server'] as const).map((part) =>
        planSwap(settings, part, join(snippetDir, `skein-${part}.conf`)),
      )
    : [planSwap(settings, 'whole', configFile)];
  const testDraft = (draft: string) => testConfig(binary, ['-p', resolve(runDir), '-c', draft]);

  const swapped: Swap[] = [];
  let signalled = false;
  try {
    for (const swap of swaps) {
      await replace(swap.file, swap.text, snippetDir ? undefined : testDraft);
      swapped.push(swap);
    }
    // Snippets can be tested only in place, through the file that includes them.
    if (snippetDir) await testConfig(binary, ['-c', resolve(configFile)]);
    signalled = true;
    await reload(master);
  } catch (cause) {
    for (const { file, previous } of swapped) {
      if (previous === undefined) fs.rmSync(file);
      else await replace(file, previous);
    }
    // An nginx that was only slow must not stay on files that are gone.
    if (signalled) process.kill(findMaster(pidFileOf(settings, settings.nginx)), 'SIGHUP');
    throw new Error(`The previous configuration is kept. ${messageOf(cause)}`, { cause });
  }
  return {
    files: swaps.map(({ file }) => file),
    changed: swaps.some(({ text, previous }) => text !== previous),
  };
}
