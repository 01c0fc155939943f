import type { Answer, Api } from './api.js';
import { badge, element, find, prose, show, table, type Content } from './dom.js';
import { duration, figure, moment } from './format.js';
import { every, fill } from './refresh.js';

type Job = Answer<'Job'>;

const FAULTS_SHOWN = 3;
const TONES = { running: 'warn', done: 'good', failed: 'bad' } as const;

/** Each type of job has its own facts: `{ wrongValues: 2 }` reads "wrong values 2". */
function inWords(facts: object): string {
  const phrases = Object.entries(facts).flatMap(([key, value]) => {
    const name = key.replace(/[A-Z]/g, ' $&').replaceAll('_', ' ').toLowerCase();
    if (typeof value === 'number') return `${name} ${figure(value)}`;
    return typeof value === 'string' ? `${name} ${value}` : [];
  });
  return phrases.join(', ');
}

function running(progress: object): Content {
  // An import counts `done` of `total`, and warming `lists` `of` so many.
  const { lists, of, done = lists, total = of } = progress as Record<string, unknown>;
  const known = typeof done === 'number' && typeof total === 'number' && total > 0;
  const bar = element('progress', '');
  bar.ariaLabel = 'Progress';
  if (known) bar.setAttribute('value', (done / total).toFixed(3));
  const words = known ? `${figure(done)} of ${figure(total)}` : inWords(progress);
  return element('div', '', prose(words), bar);
}

/** A verification that has run to its end may still have found faults. */
function stateOf({ state, result }: Job): Content {
  const {
    wrongCounts = 0,
    wrongValues = 0,
    acrossBlocks = 0,
    repaired = 0,
  } = (result ?? {}) as Record<string, number>;
  const wrong = wrongCounts + wrongValues + acrossBlocks;
  if (wrong > repaired) return badge('bad', `${figure(wrong - repaired)} wrong`);
  return wrong > 0 ? badge('warn', `${figure(wrong)} repaired`) : badge(TONES[state], state);
}

function detail({ state, progress, result, error }: Job): Content {
  if (state === 'running') return running(progress);
  if (state === 'failed') return prose(error ?? '', 'bad');
  const { examples = [] } = result as { examples?: string[] };
  const faults = examples.slice(0, FAULTS_SHOWN).map((fault) => prose(fault, 'bad'));
  return element('div', '', prose(inWords(result ?? {}), 'quiet'), ...faults);
}

function when({ startedAt, endedAt, process }: Job): Content {
  const seconds = endedAt && (Date.parse(endedAt) - Date.parse(startedAt)) / 1000;
  const took = typeof seconds === 'number' ? `, took ${duration(seconds)}` : '';
  return element('div', '', prose(moment(startedAt) + took), prose(process, 'quiet'));
}

const HEADS = ['Job', 'State', 'Progress', 'Began'];

function display({ jobs }: { jobs: Job[] }): void {
  const rows = jobs
    .reverse()
    .sort((a, b) => Number(b.state === 'running') - Number(a.state === 'running'))
    .map((job) => [prose(`${job.type}: ${job.subject}`), stateOf(job), detail(job), when(job)]);
  show(find('#jobs .rows'), table(HEADS, rows, 'None yet.'));
}

export function watchJobs(api: Api): void {
  every(1, () => fill('#jobs', api.json<{ jobs: Job[] }>('jobs'), display));
}
