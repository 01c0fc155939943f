import { setTimeout as sleep } from 'node:timers/promises';
import { WHOLE_ROUTES } from '../harness/model/module-share.js';
import { until } from '../harness/until.js';
import { CIRCLE_COUNTS } from './circle.js';
import { FAULTS } from './faults.js';
import { Trial } from './trial.js';
import { CHANNEL_COUNTS } from './writers.js';

/** Long enough for a time-out and then a fence to pass, with writes acknowledged after them. */
const HOLD_MS = 1200;
const COUNTED = [
  ...['reads hit', 'reads miss', 'reads closed', 'reads of outsiders'],
  ...['writes retried', 'blocks', 'reposts', 'imports'],
  ...CIRCLE_COUNTS,
  ...CHANNEL_COUNTS,
];

export async function testEveryFault(t, replicas, { kind, faults = FAULTS } = {}) {
  const trial = await Trial.start(t, { seed: 'every fault', replicas, kind });
  for (const [name, fault] of trial.random.shuffled(Object.entries(faults))) {
    const ms = await trial.suffer(name, fault, () => sleep(HOLD_MS));
    t.strictSame(trial.violations.splice(0), [], `${name}: recovered in ${Math.round(ms)} ms`);
  }
  // A slow machine has made few writes by now, and perhaps none of a rare sort.
  const hasAll = () => COUNTED.every((name) => trial.counts[name] > 0);
  await until(hasAll, 'every sort of read and write', { timeoutMs: 180_000 });
  await trial.finish();
  t.strictSame(trial.violations, [], 'nothing acknowledged is lost');
  for (const route of WHOLE_ROUTES)
    t.comment(
      route,
      'hit',
      trial.counts[`${route} hit`],
      'missed',
      trial.counts[`${route} missed`],
    );
  for (const name of COUNTED) t.ok(trial.counts[name] > 0, `${name}: ${trial.counts[name]}`);
}
