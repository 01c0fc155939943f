import { readFileSync } from 'node:fs';
import { median } from '../bench/rig/rounds.js';
import { FAULTS } from './faults.js';
import { LOAD_COUNTS, MemoryLoad } from './memory-load.js';

const FIFTHS = 5;
/** Workers are replaced in this many fifths, and then left to live. */
const RELOADING_FIFTHS = 2;
const SAMPLE_MS = 500;

/** How far each may grow, from its first warm fifth (counted from 0) to the last. */
const BOUNDS = {
  master: { from: 0, mb: 1 },
  'worker 1': { from: RELOADING_FIFTHS, mb: 2 },
  'worker 2': { from: RELOADING_FIFTHS, mb: 2 },
  service: { from: 1, mb: 24 },
};

/** Undefined once the process has ended. */
function residentMb(pid) {
  try {
    const found = /VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'latin1'));
    return found ? found[1] / 1024 : undefined;
  } catch (error) {
    if (error.code === 'ENOENT' || error.code === 'ESRCH') return undefined;
    throw error;
  }
}

/** Loads a trial for `ms`, spares the processes that it watches, and judges their memory. */
export class MemoryWatch {
  #started = performance.now();
  #warmed;
  #fifths = Array.from({ length: FIFTHS }, () => []);

  constructor(trial, ms) {
    Object.assign(this, { site: trial.site, ms, load: new MemoryLoad(trial) });
    trial.repeat(async () => this.#sample(), SAMPLE_MS);
  }

  get #fifth() {
    return Math.floor(((performance.now() - this.#started) / this.ms) * FIFTHS);
  }

  get reloading() {
    return this.#fifth < RELOADING_FIFTHS;
  }

  /** Reloads nginx or, once its workers are to live, warms them up. */
  async beforeFault() {
    await (this.reloading ? this.site.reload() : (this.#warmed ??= this.load.fillTokenCaches()));
  }

  /** Whether this fault would now end a process that has to live. */
  forbids(fault) {
    const endsWorkers = [FAULTS['worker killed'], FAULTS['nginx reloaded']].includes(fault);
    return fault === FAULTS['first service killed'] || (endsWorkers && !this.reloading);
  }

  /** Prints the figures. Returns what is wrong with them. */
  report() {
    if (this.#fifths.some((samples) => samples.length === 0)) return ['a fifth has no samples'];
    const rows = this.#fifths.map((_, fifth) => this.#row(fifth));
    console.log('Requests served, and median resident MB, by fifths of the run');
    console.table(Object.fromEntries(rows.map((row, fifth) => [fifth + 1, row])));

    const problems = LOAD_COUNTS.filter((name) =>
      rows.slice(RELOADING_FIFTHS).every((row) => row[name] === 0),
    ).map((name) => `the load has nothing under "${name}"`);
    for (const [name, { from, mb }] of Object.entries(BOUNDS)) {
      const growth = rows.at(-1)[name] - rows[from][name];
      const finding = `${name} grew ${growth.toFixed(2)} MB since fifth ${from + 1}; ${mb} allowed`;
      console.log(finding);
      if (growth > mb) problems.push(finding);
      if (!this.#livedSince(name, from)) problems.push(`${name} was replaced, which hides leaks`);
    }
    return problems;
  }

  #sample() {
    const { workers, stack } = this.site;
    if (workers.length !== 2) return;
    const [first, second] = workers;
    const { nginx: master, control: service } = stack.pids;
    const pids = { master, 'worker 1': first, 'worker 2': second, service };
    const sizes = Object.entries(pids).map(([name, pid]) => [name, residentMb(pid)]);
    if (sizes.some(([, mb]) => mb === undefined)) return;
    const counts = { ...this.load.counts };
    this.#fifths[this.#fifth]?.push({ pids, mb: Object.fromEntries(sizes), counts });
  }

  #row(fifth) {
    const samples = this.#fifths[fifth];
    const before = this.#fifths[fifth - 1]?.at(-1).counts;
    const served = (name) => samples.at(-1).counts[name] - (before?.[name] ?? 0);
    const size = (name) => Number(median(samples.map(({ mb }) => mb[name])).toFixed(2));
    return Object.fromEntries([
      ...LOAD_COUNTS.map((name) => [name, served(name)]),
      ['new workers', this.#workersBy(fifth) - this.#workersBy(fifth - 1)],
      ...Object.keys(BOUNDS).map((name) => [name, size(name)]),
    ]);
  }

  #workersBy(fifth) {
    const samples = this.#fifths.slice(0, fifth + 1).flat();
    return new Set(samples.flatMap(({ pids }) => [pids['worker 1'], pids['worker 2']])).size;
  }

  /** From the middle of that fifth, since a reload may run a little past the one before. */
  #livedSince(name, fifth) {
    const samples = this.#fifths[fifth];
    return samples[samples.length >> 1].pids[name] === this.#fifths.at(-1).at(-1).pids[name];
  }
}
