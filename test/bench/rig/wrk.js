import { execFile, execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { packageFile } from '../../../dist/cli/stack/programs.js';
import { scratchDirectory } from '../../harness/scratch.js';
import { startCpuMeter } from './cpu.js';

export const CONNECTIONS = 64;

const SCRIPT = packageFile('test/bench/rig/replay.lua');

/** As the build does it: installs the Debian package as root, and otherwise names it. */
export function needProgram(command, debianPackage = command) {
  const script = `set -e; source conf/build/steps.sh; source conf/build/packages.sh
    need_command "$1" "$2"; install_missing_packages`;
  execFileSync('bash', ['-c', script, 'bash', debianPackage, command], {
    cwd: packageFile(''),
    stdio: 'inherit',
  });
}

function requestText({ method = 'GET', path, headers = {}, body = '' }) {
  if (body) headers = { ...headers, 'content-length': Buffer.byteLength(body) };
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
  return `${method} ${path} HTTP/1.1\r\nHost: localhost\r\n${lines.join('')}\r\n${body}`;
}

/** Saves requests, each {method, path, headers, body}, for `drive`. Returns the file. */
export function saveRequests(requests, file = join(scratchDirectory(), 'requests')) {
  writeFileSync(file, requests.map(requestText).join('\f'));
  return file;
}

/**
 * Replays a file of requests at a server, {name, url, pids}, and bills it the CPU of those pids.
 * Throws on any error status, socket error or time-out. With `mingled`, {file, every}, one
 * request in `every` comes from that second file, which is not repeated.
 */
export async function drive(server, file, { seconds, mingled, connections = CONNECTIONS }) {
  const flags = ['-t1', `-c${connections}`, `-d${seconds}s`, '--timeout', '10s', '-s', SCRIPT];
  const files = mingled ? [file, mingled.file, `${mingled.every}`] : [file];
  const cpuSeconds = startCpuMeter(server.pids);
  const { stdout } = await promisify(execFile)('wrk', [...flags, server.url, '--', ...files]);
  const cpu = cpuSeconds();
  const { requests, bytes, us, p99, refused, broken } = JSON.parse(
    stdout.trimEnd().split('\n').at(-1),
  );
  if (requests === 0 || refused > 0 || broken > 0) {
    const counts = `${requests} replies, ${refused} error statuses, ${broken} socket errors`;
    throw new Error(`${server.name} failed under load: ${counts}`);
  }
  return {
    requests,
    rate: (requests / us) * 1e6,
    cpuUs: (cpu / requests) * 1e6,
    p99Ms: p99 / 1000,
    replyBytes: bytes / requests,
  };
}
