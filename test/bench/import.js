// `skein import` beside a bare LOAD DATA of the same rows, and its time and memory on a larger graph.
import assert from 'node:assert/strict';
import { createReadStream, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { createConnection } from 'mysql2/promise';
import { readPairs } from '../../dist/maintenance/import/pairs/read.js';
import { openRecords } from '../../dist/maintenance/import/columns/records.js';
import { parseImportOptions } from '../../dist/maintenance/import/options.js';
import { scratchDirectory } from '../harness/scratch.js';
import { sqlCounter } from '../harness/sql-counters.js';
import { generateGraph, writeLines } from './import-graph.js';
import { startCpuMeter } from './rig/cpu.js';
import { figure, printReport, progress, ratio, whole } from './rig/report.js';
import { interleave, timed } from './rig/rounds.js';
import { withStack } from './rig/session.js';

const FINGERPRINT = `SELECT
  (SELECT SUM(CRC32(CONCAT_WS(',', owner, kind, pos, id))) FROM entries) AS entries,
  (SELECT SUM(CRC32(CONCAT_WS(',', owner, kind, total, oldest_pos, newest_pos, next_pos)))
    FROM lists) AS lists`;

/** Writes the tables' final rows ahead of time: in the file's order, and sorted by primary key. */
async function prepareRows(file, folder) {
  const lists = new Map();
  const entries = [];
  const now = Date.now();
  function append(owner, kind, id) {
    const name = `${owner}${kind}`;
    if (!lists.has(name)) lists.set(name, { owner, kind, ids: new Set() });
    const { ids } = lists.get(name);
    if (!ids.has(id)) entries.push([owner, kind, ids.add(id).size + 1, id, now]);
  }
  function add(from, to) {
    append(from, 'G', to);
    append(to, 'F', from);
  }
  const options = parseImportOptions({ time_column: 'none' });
  const records = await openRecords(() => createReadStream(file), options);
  await readPairs(records, options, { add }, () => {});

  const byKey = (a, b) => Number(a[0] - b[0]) || a[1].charCodeAt(0) - b[1].charCodeAt(0);
  const summaries = [...lists.values()].map(({ owner, kind, ids: { size } }) => {
    return [owner, kind, 1, size, 2, size + 1, size + 2];
  });
  await writeLines(join(folder, 'lists'), summaries.sort(byKey));
  await writeLines(join(folder, 'unsorted'), entries);
  await writeLines(join(folder, 'sorted'), entries.sort(byKey));
}

async function loadBare(stack, folder, entries) {
  const { mysqlSocket: socketPath, settings } = stack;
  const sql = await createConnection({
    socketPath,
    user: 'root',
    database: settings.mysql.database,
  });
  const columns = {
    entries: 'owner, kind, pos, id, created_ms',
    lists: 'owner, kind, version, total, oldest_pos, newest_pos, next_pos',
  };
  for (const [table, name] of Object.entries({ entries, lists: 'lists' })) {
    await sql.query({
      sql: `LOAD DATA LOCAL INFILE 'rows' INTO TABLE ${table} (${columns[table]})`,
      infileStreamFactory: () => createReadStream(join(folder, name)),
    });
  }
  await sql.end();
}

function peakMb(pid) {
  try {
    return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
  } catch {
    return 0;
  }
}

async function runImport(stack, file) {
  const command = stack.spawnCli(['import', file, '--time-column', 'none', '--json']);
  let commandMb = 0;
  const watch = setInterval(() => (commandMb = peakMb(command.child.pid) || commandMb), 100);
  const { code, stdout, stderr } = await command.finished;
  clearInterval(watch);
  assert.equal(code, 0, stderr);
  return { ...JSON.parse(stdout), commandMb };
}

async function compareTimes(stack, file, folder, rounds) {
  const contenders = [
    { name: 'skein import', load: () => runImport(stack, file) },
    { name: 'LOAD DATA', load: () => loadBare(stack, folder, 'unsorted') },
    { name: 'LOAD DATA, presorted', load: () => loadBare(stack, folder, 'sorted') },
  ];
  let expected;
  return interleave(contenders, rounds, async ({ name, load }) => {
    progress(name);
    for (const table of ['entries', 'lists']) await stack.sql(`TRUNCATE ${table}`);
    const meters = [stack.pids.control, stack.pids.mysql].map((pid) => startCpuMeter([pid]));
    const { ms } = await timed(load);
    const [serviceCpu, databaseCpu] = meters.map((read) => read());
    const fingerprint = await stack.sql(FINGERPRINT);
    assert.deepEqual(fingerprint, (expected ??= fingerprint), `${name} stored other rows`);
    return { seconds: ms / 1000, serviceCpu, databaseCpu };
  });
}

async function reportTimes(file, folder, rounds) {
  const graph = file ?? join(folder, 'graph');
  if (!file) await writeLines(graph, generateGraph());
  await prepareRows(graph, folder);
  const results = await withStack(({ stack }) => compareTimes(stack, graph, folder, rounds));
  const [, bare] = results;
  printReport({
    title: 'Import',
    headings: ['loader', 'seconds', 'service CPU s', 'database CPU s', 'time / LOAD DATA'],
    rows: results.map(({ name, seconds, serviceCpu, databaseCpu }) => [
      name,
      ...[seconds, serviceCpu, databaseCpu].map(figure),
      ratio(seconds, bare.seconds),
    ]),
    note:
      `${file ? basename(file) : 'A generated graph'}, medians of ${rounds}. ` +
      'LOAD DATA is given the finished rows of both tables, and all three must store the same.',
  });
}

async function measureAt(folder, scale) {
  progress(`import at ${scale} times the size`);
  const file = join(folder, 'scaled');
  await writeLines(file, generateGraph(scale));
  return withStack(async ({ stack }) => {
    const pagesMoved = async () =>
      (await sqlCounter(stack, 'Innodb\\_pages\\_read')) +
      (await sqlCounter(stack, 'Innodb\\_pages\\_written'));
    const before = await pagesMoved();
    const { result, ms } = await timed(() => runImport(stack, file));
    const pages = (await pagesMoved()) - before;
    const serviceMb = peakMb(stack.pids.control);
    return { ...result, ms, pages, serviceMb, microsEach: (ms * 1000) / result.rows };
  });
}

async function reportScale(folder, scale) {
  const results = [await measureAt(folder, 1), await measureAt(folder, scale)];
  const [small] = results;
  printReport({
    title: 'Import at scale',
    headings: [
      'rows',
      'seconds',
      'µs a row',
      'pages a row',
      'service MB',
      'command MB',
      'time a row / smaller',
    ],
    rows: results.map(({ rows, ms, microsEach, pages, serviceMb, commandMb }) => [
      whole(rows),
      ...[ms / 1000, microsEach, pages / rows].map(figure),
      ...[serviceMb, commandMb].map(whole),
      ratio(microsEach, small.microsEach),
    ]),
    note:
      'One import of a generated graph at each size. Pages are those that InnoDB read and wrote, ' +
      'and memory is the peak resident.',
  });
}

export async function run({ file, rounds = 1, scale } = {}) {
  const folder = scratchDirectory();
  if (rounds > 0) await reportTimes(file, folder, rounds);
  if (scale) await reportScale(folder, scale);
}
