import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Command, InvalidArgumentError, Option } from 'commander';
import { Cluster } from './cluster.js';
import { CLUSTER_FAULTS } from './cluster-faults.js';
import { FAULTS } from './faults.js';
import { fillForLoad, LOAD_SETTINGS } from './memory-load.js';
import { MemoryWatch } from './memory-watch.js';
import { chooseNetwork } from './network/network.js';
import { Trial } from './trial.js';

/** The longest outlasts the database's patience with a frozen client. */
const HOLDS_MS = [100, 400, 900, 1200, 1200, 1500, 1500, 3000, 3000, 12_000];

function positive(text) {
  if (!(Number(text) > 0)) throw new InvalidArgumentError('Expected a number above 0.');
  return Number(text);
}

const { minutes, seed, replicas, memory, cluster } = new Command('npm run soak --')
  .description('Runs random faults under checked traffic.')
  .option('--minutes <n>', 'how long to run in all', positive, 10)
  .option('--seed <text>', 'repeats the faults of an earlier run', randomBytes(4).toString('hex'))
  .addOption(new Option('--replicas <n>', 'default: half the time each').choices(['1', '2']))
  .option('--memory', 'adds load, and fails if nginx or the service grows; two replicas by default')
  .addOption(new Option('--cluster', 'with two of everything, on Galera').conflicts('memory'))
  .parse()
  .opts();

if (cluster) console.log(`The cluster runs ${await chooseNetwork()}`);

async function runFaults(trial, ms, recoveries, watch) {
  const deadline = Date.now() + ms;
  let due = [];
  while (Date.now() < deadline && trial.violations.length === 0) {
    if (due.length === 0)
      due = trial.random.shuffled(Object.entries(cluster ? CLUSTER_FAULTS : FAULTS));
    const [name, fault] = due.pop();
    if (watch?.forbids(fault)) continue;
    await watch?.beforeFault();
    const holdMs = trial.random.pick(HOLDS_MS);
    const took = Math.round(await trial.suffer(name, fault, () => sleep(holdMs)));
    const row = (recoveries[name] ??= { times: 0, 'slowest recovery, ms': 0 });
    row.times++;
    row['slowest recovery, ms'] = Math.max(row['slowest recovery, ms'], took);
  }
  await trial.finish();
}

async function soak(replicas, ms) {
  console.log(`Seed ${seed}, replicas ${replicas}, ${Math.round(ms / 1000)} s`);
  const teardowns = [];
  const recoveries = {};
  let trial, watch;
  try {
    const t = { teardown: (step) => teardowns.unshift(step) };
    const extras = memory && { settings: LOAD_SETTINGS, prepare: fillForLoad };
    trial = await Trial.start(t, { seed, replicas, kind: cluster && Cluster, ...extras });
    if (memory) watch = new MemoryWatch(trial, ms);
    await runFaults(trial, ms, recoveries, watch);
  } catch (error) {
    console.error(error);
    process.exitCode = 1;
  }
  if (trial) {
    console.table(recoveries);
    const peak = Math.round(process.resourceUsage().maxRSS / 1024);
    console.table({ violations: 0, ...trial.counts, "the test's peak memory, MB": peak });
    const problems = [...trial.violations, ...(watch?.report() ?? [])];
    for (const problem of problems) console.error(problem);
    if (problems.length > 0) process.exitCode = 1;
  }
  for (const step of teardowns) await step();
}

// An orderly exit runs the hooks that end the servers.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

const usualRuns = memory ? [2] : [1, 2];
const runs = replicas ? [Number(replicas)] : usualRuns;
for (const each of runs) await soak(each, (minutes * 60_000) / runs.length);
console.log(process.exitCode ? `FAILED with --seed ${seed}` : 'Passed');
