// `skein import` beside a bare LOAD DATA of the same rows, and its memory at ten times the size.
//   node test/bench/import.js [FILE] [--runs N] [--scale N]     (--scale 0 skips the memory run)
import assert from 'node:assert/strict';
import { createReadStream, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { createConnection } from 'mysql2/promise';
import { readPairs } from '../../dist/import/kinds/pairs.js';
import { openRecords } from '../../dist/import/kinds/records.js';
import { parseImportOptions } from '../../dist/import/options.js';
import { DEFAULT_MYSQL_SIZES } from '../../dist/stack/stack.js';
import { scratchDirectory } from '../harness/scratch.js';
import { startStack } from '../harness/stack.js';
import { generateGraph, writeLines } from './import-graph.js';

const FINGERPRINT = `SELECT
  (SELECT SUM(CRC32(CONCAT_WS(',', owner, kind, pos, id))) FROM entries) AS entries,
  (SELECT SUM(CRC32(CONCAT_WS(',', owner, kind, size, oldest_pos, newest_pos, next_pos)))
    FROM lists) AS lists`;

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

async function seconds(work) {
  const started = performance.now();
  await work();
  return (performance.now() - started) / 1000;
}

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
    lists: 'owner, kind, version, size, oldest_pos, newest_pos, next_pos',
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

async function withStack(work) {
  const stack = await startStack(null, { mysqlSizes: DEFAULT_MYSQL_SIZES });
  try {
    return await work(stack);
  } finally {
    await stack.stop();
  }
}

async function compareTimes(stack, file, folder, runs) {
  const contenders = {
    'skein import': () => runImport(stack, file),
    'LOAD DATA': () => loadBare(stack, folder, 'unsorted'),
    'LOAD DATA, presorted': () => loadBare(stack, folder, 'sorted'),
  };
  const times = {};
  let expected;
  for (let round = 0; round < runs; round++) {
    for (const [name, load] of Object.entries(contenders)) {
      for (const table of ['entries', 'lists']) await stack.sql(`TRUNCATE ${table}`);
      (times[name] ??= []).push(await seconds(load));
      const fingerprint = await stack.sql(FINGERPRINT);
      assert.deepEqual(fingerprint, (expected ??= fingerprint), `${name} stored other rows`);
    }
  }
  return Object.fromEntries(Object.entries(times).map(([name, all]) => [name, median(all)]));
}

export async function run({ file, runs = 3, scale = 10 } = {}) {
  const folder = scratchDirectory();
  const result = {};
  if (runs > 0) {
    const graph = file ?? join(folder, 'graph');
    if (!file) await writeLines(graph, generateGraph());
    await prepareRows(graph, folder);
    result.seconds = await withStack((stack) => compareTimes(stack, graph, folder, runs));
    console.log(`Import of ${file ?? 'a generated graph'}, median of ${runs}`);
    for (const [name, time] of Object.entries(result.seconds)) {
      const ratio = (result.seconds['skein import'] / time).toFixed(2);
      console.log(`  ${name.padEnd(22)}${time.toFixed(1).padStart(6)} s   import takes ${ratio}x`);
    }
  }
  if (scale > 0) {
    const large = join(folder, 'large');
    await writeLines(large, generateGraph(scale));
    result.memory = await withStack(async (stack) => {
      const { rows, commandMb } = await runImport(stack, large);
      return { rows, serviceMb: peakMb(stack.pids.control), commandMb };
    });
    const { rows, serviceMb, commandMb } = result.memory;
    console.log(
      `Peak resident memory over ${rows} rows: ` +
        `service ${serviceMb.toFixed(0)} MB, command ${commandMb.toFixed(0)} MB`,
    );
  }
  return result;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const options = {
    runs: { type: 'string', default: '3' },
    scale: { type: 'string', default: '10' },
  };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  await run({ file: positionals[0], runs: Number(values.runs), scale: Number(values.scale) });
}
