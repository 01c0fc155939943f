import { spawnSync } from 'node:child_process';
import { cpus, release, totalmem, type } from 'node:os';
import { findNginx, findProgram } from '../../../dist/cli/stack/programs.js';

/** Progress goes to standard error, which leaves only Markdown on standard output. */
export const progress = (message) => console.error(`  ${message}`);

export const whole = (value) => Math.round(value).toLocaleString('en-US');
export const figure = (value) => (value >= 100 ? whole(value) : value.toPrecision(3));
export const ratio = (value, base) =>
  `${value / base >= 100 ? whole(value / base) : (value / base).toFixed(2)}×`;

export const loadHeadings = (unit) => [`${unit} a second`, 'range', 'CPU µs each', 'p99 ms'];

/** The cells under `loadHeadings`, from a result of `interleave` over `drive`. */
export function loadCells({ rate, cpuUs, p99Ms, turns }) {
  const rates = turns.map((turn) => turn.rate);
  const range = `${whole(Math.min(...rates))}–${whole(Math.max(...rates))}`;
  return [whole(rate), range, figure(cpuUs), figure(p99Ms)];
}

function markdownTable(rows) {
  const widths = rows[0].map((_, column) => Math.max(3, ...rows.map((row) => row[column].length)));
  const line = (cells) => `| ${cells.map((cell, at) => cell.padEnd(widths[at])).join(' | ')} |`;
  return [rows[0], widths.map((width) => '-'.repeat(width)), ...rows.slice(1)].map(line).join('\n');
}

function version(command, flag) {
  const { stdout, stderr } = spawnSync(command, [flag], { encoding: 'utf8' });
  return /\d+\.\d+\.\d+/.exec(`${stdout}${stderr}`)?.[0];
}

function machine() {
  const versions = Object.entries({
    nginx: version(findNginx(), '-v'),
    memcached: version(findProgram(['memcached'], 'memcached'), '-V'),
    MariaDB: version(findProgram(['mariadbd'], 'mariadb-server-core'), '--version'),
    Redis: version('redis-server', '--version'),
    Node: process.versions.node,
    wrk: version('wrk', '-v'),
  }).flatMap(([name, number]) => (number ? `${name} ${number}` : []));
  const hardware = `${cpus().length} cores of ${cpus()[0].model}, ${whole(totalmem() / 2 ** 30)} GiB`;
  return `${hardware}, ${type()} ${release()}; ${versions.join(', ')}.`;
}

/** Prints a table of strings, and under it how and where it was measured. */
export function printReport({ title, headings, rows, note }) {
  console.log(`### ${title}\n\n${markdownTable([headings, ...rows])}\n\n${note}\n${machine()}\n`);
}
