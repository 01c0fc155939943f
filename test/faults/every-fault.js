import { setTimeout as sleep } from 'node:timers/promises';
import { WHOLE_ROUTES } from '../harness/model/module-share.js';
import { CIRCLE_COUNTS } from './circle.js';
import { FAULTS } from './faults.js';
import { Trial } from './trial.js';
import { CHANNEL_COUNTS } from './writers.js';

/** Long enough for a time-out and then a fence to pass, with writes acknowledged after them. */
const HOLD_MS = 1200;

export async function testEveryFault(t, replicas) {
  const trial = await Trial.start(t, { seed: 'every fault', replicas });
  for (const [name, fault] of trial.random.shuffled(Object.entries(FAULTS))) {
    const ms = await trial.suffer(name, fault, () => sleep(HOLD_MS));
    t.strictSame(trial.violations.splice(0), [], `${name}: recovered in ${Math.round(ms)} ms`);
  }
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
  const writes = [
    'writes retried',
    'blocks',
    'reposts',
    'imports',
    ...CIRCLE_COUNTS,
    ...CHANNEL_COUNTS,
  ];
  for (const name of ['reads hit', 'reads miss', 'reads closed', 'reads of outsiders', ...writes]) {
    t.ok(trial.counts[name] > 0, `${name}: ${trial.counts[name]}`);
  }
}
