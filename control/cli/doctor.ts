import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import { diagnosisOf, failed, fine, type Check, type Diagnosis } from '../ops/doctor/check.js';
import { messageOf } from '../base/errors.js';
import { AdminClient } from './admin-client.js';
import { printResult, targetSettings, withTargetOptions, type TargetOptions } from './target.js';

const PATIENCE_SECONDS = 20;
const REMEDY =
  'Start `skein up` or `skein serve`, or read its log. See that --dir or --config is its own.';

export function doctorCommand(): Command {
  const command = new Command('doctor').description('check a deployment, and say what to mend');
  return withTargetOptions(command).action(doctor);
}

/** A frozen service still accepts connections. */
async function giveUp(): Promise<never> {
  await sleep(PATIENCE_SECONDS * 1000, undefined, { ref: false });
  throw new Error(`no answer came in ${PATIENCE_SECONDS} s`);
}

async function askService(options: TargetOptions): Promise<Check[]> {
  try {
    const admin = await AdminClient.connect(options);
    const { checks } = await Promise.race([
      admin.json<Diagnosis>('GET', '/admin/doctor'),
      giveUp(),
    ]);
    return [{ name: 'service', ...fine('answers') }, ...checks];
  } catch (error) {
    return [{ name: 'service', ...failed(messageOf(error), REMEDY) }];
  }
}

/** Whether a settings file is for the other sort of id. Any other fault is the service's to tell. */
async function findOtherSort(options: TargetOptions): Promise<Check | undefined> {
  if (options.config === undefined) return undefined;
  const { checkIdsAlone } = await import('../ops/doctor/ids.js');
  const asked = Promise.race([targetSettings(options).then(checkIdsAlone), giveUp()]);
  const found = await asked.catch(() => undefined);
  return found?.status === 'failed' ? { name: 'ids', ...found } : undefined;
}

function describe({ name, status, detail, remedy }: Check): string {
  const line = `${status.padEnd(9)}${name}: ${detail}`;
  return remedy === undefined ? line : `${line}\n${' '.repeat(9)}${remedy}`;
}

async function doctor(options: TargetOptions): Promise<void> {
  const [checks, otherSort] = await Promise.all([askService(options), findOtherSort(options)]);
  const diagnosis = diagnosisOf(
    otherSort ? [...checks.filter(({ name }) => name !== otherSort.name), otherSort] : checks,
  );
  printResult(options, diagnosis, diagnosis.checks.map(describe).join('\n'));
  // Exits outright, since a request that was given up is still open.
  if (!diagnosis.ok) process.stdout.write('', () => process.exit(1));
}
